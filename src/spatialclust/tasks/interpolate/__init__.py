"""Interpolating a value at points, over polygons or on a grid, with its uncertainty."""

from spatialclust.tasks.interpolate.outcome import Interpolation
from spatialclust.tasks.interpolate.run import interpolate

__all__ = ["Interpolation", "interpolate"]
