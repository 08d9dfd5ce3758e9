site_name: spatialclust
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false # it would be fetched from the network
validation:
  anchors: warn
nav:
  - Start: index.md
  - QGIS: qgis.md
  - Clustering: [method.md, input.md, rasters.md, graphs.md, choosing.md]
  - Jobs: [sites.md, frequency.md, interpolation.md, outputs.md, report.md]
  - More: [other-tools.md, performance.md, limits.md, contributing.md]
  - Reference: reference.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            filters: ["!^_", "!^(of|fit|tree|representatives|goal|name)$"]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
