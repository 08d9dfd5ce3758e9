"""Hosking and Wallis's tests of whether a region's sites share one frequency distribution."""

from spatialclust.tasks.homogeneity.outcome import Homogeneity
from spatialclust.tasks.homogeneity.run import homogeneity

__all__ = ["Homogeneity", "homogeneity"]
