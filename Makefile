PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint plugin handover docs bench compatibility

demo: $(VENV)/.core
	$(BIN)/spatialclust demo --overwrite

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --ignore tests/handover --ignore tests/manual

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The file that QGIS installs.
plugin: $(VENV)/.plugin
	$(BIN)/python qgis-plugin/build.py dist/spatialclust-qgis.zip

# Needs Debian's qgis, python3-qgis, python3-gdal, chromium and chromium-driver.
handover: $(VENV)/.test
	SPATIALCLUST_REQUIRE_HANDOVER=1 $(BIN)/pytest -q tests/handover

# Builds the manual, and runs its examples, the README's and the notebooks.
docs: $(VENV)/.test $(VENV)/.docs
	$(BIN)/mkdocs build --strict --quiet
	$(BIN)/pytest -q -n auto --maxprocesses 4 tests/manual

# DATA is the folder of public data sets; ONLY names some of the suites.
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ONLY)

# The core on NumPy 1.26 beside scikit-learn-extra, with the kernels' bounds checked. Needs Python 3.11.
compatibility:
	$(MAKE) VENV=.venv-extra EXTRAS='[sklearn-extra]' .venv-extra/.test
	.venv-extra/bin/python -c "import sklearn_extra.cluster"
	NUMBA_BOUNDSCHECK=1 .venv-extra/bin/pytest -q -n auto --maxprocesses 4 --dist loadfile tests/graph tests/distance tests/methods
	.venv-extra/bin/pytest -q tests/manual -k sklearn_extra

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.$(EXTRAS)'
	touch $@

$(VENV)/.plugin: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --group plugin
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs $(VENV)/.bench: $(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --editable '.$(EXTRAS)' --group $*
	touch $@
