"""Nodes and labels to polygons, and points back to regions."""
