"""The globe, lengths and projections, of coordinates in a CRS."""
