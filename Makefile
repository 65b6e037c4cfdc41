PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-gateway lint bench bench-gateway

demo: .venv/base
	$(BIN)/tripcast demo

test: .venv/dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-gateway: .venv/dev
	tests/gateway/run.sh

bench: .venv/dev
	$(BIN)/python -m tests.benchmarks

bench-gateway: .venv/dev
	tests/gateway/run.sh --benchmark

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --editable '.[offline,mf4,dev]'
	touch $@
