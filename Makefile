PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint requirements

run: .venv/installed
	$(BIN)/apportion

# Two workers share the cores, so neither starts threads of its own for linear algebra.
# The tests start many processes, and where Python writes no bytecode each would compile anew.
test: .venv/installed
	$(BIN)/python -m compileall -q core
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

requirements:
	{ echo "# Compiled from pyproject.toml by: make requirements"; echo "-e ."; \
	  uv pip compile pyproject.toml --universal --python-version 3.11 --extra dev \
	    --no-header --no-annotate; } > requirements.new
	mv requirements.new requirements.txt

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	touch $@
