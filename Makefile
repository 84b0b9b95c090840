PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint pytest

demo: .venv/base-installed
	$(BIN)/mien analyze examples --draw demo --overwrite
	@echo "The drawing is in demo/."

test: .venv/dev-installed
	$(MAKE) --jobs 2 --no-print-directory lint pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Tests start the command hundreds of times, and Python may be set never to cache bytecode itself.
# xdist would leave the files with fewest tests to the last, and those take longest.
pytest: .venv/dev-installed
	$(BIN)/python -m compileall -q src
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# pip would compile on one core, and libraries' tests too. To it, a file that fails is no error.
.venv/dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	-$(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib
	touch $@
