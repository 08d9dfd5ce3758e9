"""Clustering methods: a graph and values in, labels out."""
