"""Axes that take longitude and latitude, and show them in a projection, so that users can add their own layers."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from spatialclust.arrays import Floats
from spatialclust.geometry.lengths import RADIUS, degrees_per_unit
from spatialclust.geometry.projection import Projection


def take_degrees(ax: Axes, projection: Projection, low: Floats, high: Floats) -> Transform:
    """Make the axes project what is drawn on them, and show the projected box from `low` to `high`.

    Returns the transform for what is already projected. The axes' limits are the projected ones, scaled and shifted
    to equal longitude and latitude at the projection's centre, so that `set_xlim` takes degrees too.
    """
    assert projection.crs is not None
    unit = degrees_per_unit(projection.crs)
    lon, lat = projection.unprojected(np.zeros((1, 2)))[0]
    aspect = 1 / max(np.cos(np.radians(lat * unit)), 0.1)
    scale = np.degrees(1 / RADIUS) / unit
    to_limits = Affine2D().scale(scale * aspect, scale).translate(lon, lat)
    (left, bottom), (right, top) = to_limits.transform([low, high])
    _restore(ax)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect=aspect)
    sheet = to_limits + ax.transData
    # The axes may be the user's own, so they cannot be of a subclass. GeoPandas sets an aspect for each layer that it
    # draws, which would stretch the projection.
    vars(ax).update(transData=_Projecting(projection) + sheet, set_aspect=_keep_aspect, clear=partial(_clear, ax))
    return sheet


def _keep_aspect(*_: Any, **__: Any) -> None:
    pass


def _clear(ax: Axes) -> None:
    _restore(ax)
    ax.clear()


def _restore(ax: Axes) -> None:
    """Make them ordinary axes again."""
    if vars(ax).pop("set_aspect", None):
        del vars(ax)["clear"]
        ax.transData = ax.transScale + (ax.transLimits + ax.transAxes)


class _Projecting(Transform):
    input_dims = output_dims = 2

    def __init__(self, projection: Projection, inverse: bool = False) -> None:
        super().__init__()
        self.projection, self.inverse = projection, inverse

    def transform_non_affine(self, values: ArrayLike) -> Floats:
        points = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
        return self.projection.unprojected(points) if self.inverse else self.projection.points(points)

    def inverted(self) -> Transform:
        return _Projecting(self.projection, not self.inverse)
