"""Choosing where a network's new sites should go."""
