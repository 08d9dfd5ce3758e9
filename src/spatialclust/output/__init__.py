"""Regions, files, plots and the report."""
