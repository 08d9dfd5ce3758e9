from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm

from spatialclust.tasks.interpolate.model.blocks import BlockForecast
from spatialclust.tasks.interpolate.model.forecast import Forecast
from spatialclust.tasks.interpolate.model.kriging import NO_NODES, Field, krige
from spatialclust.tasks.interpolate.model.learning import Learner
from spatialclust.tasks.interpolate.model.likelihood import Likelihood
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.tasks.interpolate.model.regions import LearnedRegions
from spatialclust.tasks.interpolate.model.spread import SCORES
from spatialclust.tasks.interpolate.model.survey import Locations, Survey
from spatialclust.tasks.interpolate.model.transform import Transform
from spatialclust.tasks.interpolate.model.variogram import SPHERICAL, Variogram
from tests.tasks.interpolate.fields import simulated

TILTED = Variogram(range=300, partial_sill=2, nugget=0.1, power=1.3, ratio=0.5, bearing=90)


def scatter(n, seed=0):
    return np.random.default_rng(seed).uniform(0, 1000, (n, 2))


def survey_of(points, values):
    return Survey(Locations.at(points), values, np.arange(len(points)))


def tilted_covariance(a, b):
    """TILTED written out, plus a slope of deviation 1 on any third column."""
    lags = cdist(a[:, :2] / [300, 150], b[:, :2] / [300, 150])
    return 2 * np.exp(-(lags**1.3)) + 0.1 * (lags == 0) + a[:, 2:] @ b[:, 2:].T


def textbook_kriging(nodes, values, targets):
    sides = tilted_covariance(nodes, targets)
    weights = np.linalg.solve(tilted_covariance(nodes, nodes), sides)
    return values @ weights, tilted_covariance(targets, targets).diagonal() - (weights * sides).sum(axis=0)


@pytest.mark.parametrize(("n", "tolerance"), [(60, 1e-4), (700, 0.05)])
def test_tiles_agree_with_kriging_from_all_the_nodes(n, tolerance):
    points, targets = scatter(n), scatter(300, 1)
    values = np.linalg.cholesky(tilted_covariance(points, points)) @ np.random.default_rng(0).normal(size=n)
    field = Field(survey_of(points, values), points, values, TILTED)
    means, variances = krige(field, Tiles.over(field.survey, targets), targets, NO_NODES)
    expected, expected_variances = textbook_kriging(points, values, targets)
    assert np.sqrt(np.mean((means - expected) ** 2 / expected_variances)) < tolerance
    assert variances == pytest.approx(expected_variances, rel=tolerance)
    few = np.vstack([targets[:5], [9e5, 9e5]])
    assert krige(field, Tiles.over(field.survey, few), few, NO_NODES)[0][:5] == pytest.approx(means[:5])


def test_leaving_out_a_node_is_kriging_from_the_others():
    rng = np.random.default_rng(0)
    covariate, values = rng.normal(size=(2, 40))
    features = np.column_stack([scatter(40), covariate - covariate.mean()])
    field = Field(survey_of(scatter(40), values), features, values, TILTED)
    found = krige(field, Tiles.over(field.survey, scatter(40)), features, np.arange(40))
    expected = [textbook_kriging(np.delete(features, i, 0), np.delete(values, i), features[[i]]) for i in range(40)]
    assert np.transpose(found) == pytest.approx(np.squeeze(expected), abs=1e-4)


def test_the_likelihood_of_a_few_nodes_is_the_exact_one():
    points, values = scatter(16), np.random.default_rng(0).normal(size=16)
    likelihood = Likelihood.of(survey_of(points, values))
    errors, variances = likelihood.surprises(TILTED, np.empty((0, 16, 16)), likelihood.gather(values[:, None]))
    exact = multivariate_normal(cov=tilted_covariance(points, points)).logpdf(values)
    assert norm.logpdf(errors[0], scale=np.sqrt(variances)).sum() == pytest.approx(exact, abs=1e-3)


def test_the_spherical_variogram_by_its_definition():
    assert Variogram(100, 2, 1, shape=SPHERICAL)(np.array([50, 100, 300])).tolist() == [1 + 2 * (0.75 - 0.0625), 3, 3]


def test_the_variogram_of_a_simulated_field_is_recovered():
    points, lags = scatter(700), np.array([20.0, 50.0, 120.0])
    variogram = Learner(survey_of(points, 2 * simulated(points, 80, 0.25, 0))).surface.fit.variogram
    assert variogram.ratio == 1
    assert variogram(lags) == pytest.approx(5 - 4 * np.exp(-lags / 80), rel=0.2)


def test_anisotropy_is_found_with_its_bearing():
    points, (sine, cosine) = scatter(600), (np.sin(np.radians(30)), np.cos(np.radians(30)))
    squeezed = points @ np.array([[sine, 3 * cosine], [cosine, -3 * sine]])
    variogram = Learner(survey_of(points, simulated(squeezed, 400, 0.01, 0))).surface.fit.variogram
    assert (variogram.bearing, 1 / variogram.ratio) == (pytest.approx(30, abs=8), pytest.approx(3, abs=0.7))


@pytest.mark.parametrize(("shaped", "name"), [(np.exp, "logarithm"), (lambda z: z, "none")])
def test_the_transform_is_the_one_that_made_the_values(shaped, name):
    points = scatter(400)
    assert Learner(survey_of(points, shaped(1.5 * simulated(points, 200, 0.05, 1)))).surface.transform.name == name


def test_forecasts_have_the_moments_quantiles_and_score_of_their_distribution():
    normal = Forecast(np.array([1.0]), np.array([0.4]), SCORES, Transform(), -50, 50)
    z = (1.7 - 1) / 0.4
    crps = 0.4 * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)
    assert normal.crps(np.array([1.7])) == pytest.approx(crps, rel=0.01)
    lognormal, mean = replace(normal, transform=Transform(0.0), low=0.01), np.exp(1 + 0.4**2 / 2)
    assert np.ravel(lognormal.moments) == pytest.approx([mean, mean * np.sqrt(np.expm1(0.4**2))], rel=0.01)
    assert lognormal.quantiles(np.array([0.025, 0.5])).ravel() == pytest.approx(np.exp([1 - 1.96 * 0.4, 1]), rel=1e-3)


@pytest.mark.parametrize("regional", [False, True])
def test_the_surface_and_its_uncertainty_have_no_seams(regional):
    """A jump stays as large however fine the steps are, while a slope's steps shrink with them."""
    points = scatter(500)
    learner = Learner(survey_of(points, np.exp(simulated(points, 100, 0.3, 0))))
    regions = LearnedRegions(learner.survey, (points[:, 0] > 500) * 1, Variogram(1))
    model = learner.regional(regions, steps=True) if regional else learner.local()
    line = np.linspace([-50, 300], [1050, 700], 40_001)
    for values in model.forecast(Locations.at(line)).moments:
        assert np.abs(np.diff(values)).max() < 0.2 * np.abs(np.diff(values[::10])).max()


def test_a_block_s_uncertainty_is_that_of_textbook_block_kriging():
    points = scatter(300)
    values = simulated(points, 150, 0.3, 0)
    model = Learner(survey_of(points, values)).even()
    block = np.reshape(np.meshgrid(*[np.arange(405.0, 600, 10)] * 2), (2, -1)).T
    found = BlockForecast.of(model, Locations.at(block), np.array([0]), np.ones(len(block))).moments

    variogram = model.whole.fit.variogram
    assert variogram.ratio == 1
    sides = np.append(variogram(cdist(points, block)).mean(axis=1), 1)
    system = np.block([[variogram(cdist(points, points)) * (1 - np.eye(300)), np.ones((300, 1))], [np.ones(300), 0]])
    weights = np.linalg.solve(system, sides)
    deviation = np.sqrt(weights @ sides - variogram(cdist(block, block)).mean())
    assert found[0] == pytest.approx(weights[:-1] @ values, abs=0.2 * deviation)
    assert found[1] == pytest.approx(deviation, rel=0.1)
