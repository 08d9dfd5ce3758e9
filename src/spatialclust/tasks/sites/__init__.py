"""Reviewing a network: which sites to keep, and where to add more."""

from spatialclust.tasks.sites.additions.outcome import Additions
from spatialclust.tasks.sites.additions.run import add_sites
from spatialclust.tasks.sites.outcome import Selection
from spatialclust.tasks.sites.run import select_sites

__all__ = ["Additions", "Selection", "add_sites", "select_sites"]
