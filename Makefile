PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test test-thorough lint benchmark docs

example: .venv/installed
	$(BIN)/gamete qtl --example --out example

test: .venv/installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

test-thorough: .venv/installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 -m thorough

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

docs: .venv/docs-installed
	$(BIN)/mkdocs build --strict

.venv/docs-installed: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
