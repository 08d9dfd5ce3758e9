"""GeoPackages: results that open already styled, beside whatever the file held, and reading them back."""

from spatialclust.write.geopackage.reading import find_result, read_regions
from spatialclust.write.geopackage.writing import check_fits_geopackage, write_geopackage

__all__ = ["check_fits_geopackage", "find_result", "read_regions", "write_geopackage"]
