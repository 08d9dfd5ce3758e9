"""An interpolation as words, tables, maps and charts."""
