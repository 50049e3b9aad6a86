# Each target sets up what it needs. ARGS goes to the command that it runs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS := $(VENV)/peers
PEER_PINS := tests/benchmarks/peers/requirements.txt
INSTALL := -m pip install --quiet --disable-pip-version-check

# Many tests start a process, which needs the bytecode. In their own order, the slow browser files come early.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder -rs
SLOW := browser or postgres or slow

.PHONY: app test test-slow test-all stress docs lint bench constraints

app: $(VENV)/installed
	$(BIN)/tieout app $(ARGS)

# Each core has a test process already, so the libraries' own threads would only wait for each other.
test: $(VENV)/installed-dev
	POLARS_MAX_THREADS=1 OPENBLAS_NUM_THREADS=1 $(PYTEST) -m "not ($(SLOW))" $(ARGS)

test-slow: $(VENV)/installed-dev
	$(PYTEST) -m "$(SLOW)" $(ARGS)

test-all: $(VENV)/installed-dev
	$(PYTEST) $(ARGS)

stress: $(VENV)/installed-dev
	PYTHONDONTWRITEBYTECODE= POLARS_MAX_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/python -m tests.stress --numprocesses auto --dist worksteal -rs $(ARGS)

docs: $(VENV)/installed-dev
	$(BIN)/python -m tests.docs

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev $(VENV)/installed-bench $(PEERS)/installed
	@$(BIN)/python -m tests.benchmarks $(ARGS)

# Keeps the pins that still fit. ARGS=--upgrade moves them all to the newest releases.
constraints: | $(BIN)/python
	$(BIN)/python $(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make constraints" --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tieout needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[$*]'
	@touch $@ $(VENV)/installed

# datacompy needs older releases of polars and pandas than Tieout does.
$(PEERS)/installed: $(PEER_PINS) | $(BIN)/python
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/python $(INSTALL) --requirement $(PEER_PINS)
	@touch $@
