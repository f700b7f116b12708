PYTHON ?= python3
BIN := .venv/bin
NEWEST := .venv/newest
DEPRECATIONS := DeprecationWarning PendingDeprecationWarning FutureWarning

.PHONY: demo test test-newest lint wheel-test bench samples pictures reference

demo: .venv/made-base
	$(BIN)/gmmcolor fit sample_images/ --report

test: .venv/made-dev
	$(BIN)/pytest

# Newer Pythons get newer libraries. The environment is made anew, to follow their releases.
test-newest:
	rm -rf $(NEWEST)
	micromamba create --quiet --yes --prefix "$(abspath $(NEWEST))" --channel conda-forge python pip
	$(NEWEST)/bin/python -m pip install --quiet --editable ".[dev]"
	$(NEWEST)/bin/python -m pytest $(foreach kind,$(DEPRECATIONS),-W error::$(kind))

lint: .venv/made-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-test:
	$(PYTHON) scripts/try_install.py

# These two variables pin OpenBLAS to an older kernel, which would slow us and the peers alike.
bench: .venv/made-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(DATA) $(SUITES)

samples: .venv/made-base
	$(BIN)/python scripts/draw_samples.py sample_images

pictures: .venv/made-base
	$(BIN)/python scripts/draw_pictures.py

reference: .venv/made-base
	$(BIN)/python scripts/write_reference.py > docs/reference.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/made-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
