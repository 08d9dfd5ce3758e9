"""The kinds of plot, by name."""

from spatialclust.output.figures import save_figure

__all__ = ["save_figure"]
