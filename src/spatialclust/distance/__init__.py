"""Scalings, metrics and path distances."""
