"""Interpolating a value at points or on a grid, by region where that helps."""

from spatialclust.tasks.interpolate.outcome import Interpolation
from spatialclust.tasks.interpolate.run import interpolate

__all__ = ["Interpolation", "interpolate"]
