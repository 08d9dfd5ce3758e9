"""`python -m spatialclust`."""

from spatialclust.cli import main

if __name__ == "__main__":
    main()
