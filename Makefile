PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test

demo: .venv/base-installed
	$(BIN)/mien analyze examples --draw demo --overwrite
	@echo "The drawing is in demo/."

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
