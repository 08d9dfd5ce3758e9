"""The steps that a model is made of, over plain arrays: transform, drift, variogram, neighbourhood and spread."""
