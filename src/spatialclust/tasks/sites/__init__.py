"""Choosing which sites of a network to keep."""

from spatialclust.tasks.sites.outcome import Selection
from spatialclust.tasks.sites.run import select_sites

__all__ = ["Selection", "select_sites"]
