"""Regional frequency analysis by L-moments (Hosking and Wallis 1997)."""

from spatialclust.tasks.frequency.outcome import Frequency, Homogeneity
from spatialclust.tasks.frequency.run import frequency, homogeneity

__all__ = ["Frequency", "Homogeneity", "frequency", "homogeneity"]
