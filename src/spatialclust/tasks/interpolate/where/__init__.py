"""Where to predict, and what is known there: grids, polygons, masks, covariates and zones."""
