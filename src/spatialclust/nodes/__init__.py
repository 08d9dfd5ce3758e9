"""From a table to nodes: column roles, coordinates and series."""
