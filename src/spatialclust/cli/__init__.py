"""The command line. Nothing here imports NumPy until a command runs, so that --help is quick."""

from spatialclust.cli.app import main

__all__ = ["main"]
