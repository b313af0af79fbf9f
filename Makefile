# Thin wrappers of the `grader` command. LAB names the lab and ARGS adds options:
#   make grade LAB=schools ARGS="--jobs 4"
PYTHON ?= python3
LAB ?= posterior
BIN := .venv/bin
UV := uv==0.14.0
# A file stays on one core, so that its fixtures are built once. ARGS="-n 0" runs all in one process.
PYTEST := $(BIN)/pytest -n auto --dist loadfile
COMMANDS := release audit simulate collect grade feedback report export gradescope
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup demo test quick lint bench lab lock $(COMMANDS)

setup: .venv/ready

# Confined notebooks cannot write bytecode, so it is compiled here, once.
.venv/ready: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(UV)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	touch $@

demo: setup
	$(BIN)/grader demo $(ARGS)

test: setup
	$(PYTEST) $(ARGS)

quick: setup
	$(PYTEST) -m "not slow" $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: setup
	$(BIN)/python -m benchmarks.compare $(ARGS)

lab: setup
	$(BIN)/grader lab $(ARGS)

$(COMMANDS): setup
	@$(BIN)/grader $@ $(LAB) $(ARGS)

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --extra dask \
		--no-header --no-annotate pyproject.toml -o requirements.lock
