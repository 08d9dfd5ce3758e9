"""The cells of a raster, as nodes."""
