import numpy as np
import pytest
from scipy import integrate, special

from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS


@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.parametrize("skewness", [-0.3, 0.0, 0.17, 0.45])
def test_a_growth_curve_has_the_l_moments_it_was_fitted_to(name, skewness):
    distribution = DISTRIBUTIONS[name]

    def weighted(p):
        return distribution.growth(0.25, skewness, p[:, 0])[:, None] * special.eval_sh_legendre(np.arange(4), p)

    first, second, third, fourth = integrate.cubature(weighted, [1e-13], [1 - 1e-13], atol=1e-5).estimate
    expected = [1, 0.25, skewness, distribution.kurtosis(skewness)]
    assert [first, second, third / second, fourth / second] == pytest.approx(expected, abs=2e-4)


def test_the_parameters_are_hoskings():
    assert DISTRIBUTIONS["glo"].parameters(0.2, 0.2)[1:] == pytest.approx([0.2 * np.sinc(0.2), -0.2])
    assert DISTRIBUTIONS["gpa"].parameters(0.2, 1 / 3) == pytest.approx([0.6, 0.4, 0], abs=1e-6)  # the exponential
    gumbel = DISTRIBUTIONS["gev"].parameters(0.2, np.log(9 / 8) / np.log(2))
    assert gumbel == pytest.approx([1 - np.euler_gamma * 0.2 / np.log(2), 0.2 / np.log(2), 0], abs=1e-6)
    for name in ("gno", "pe3"):  # the normal
        assert DISTRIBUTIONS[name].parameters(0.2, 0) == pytest.approx([1, 0.2 * np.sqrt(np.pi), 0], abs=1e-6)
