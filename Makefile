PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PEERS := .venv-peers/$(notdir $(BIN))

.PHONY: demo test lint peers

demo: .venv/installed
	$(BIN)/mifuzzy demo

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# The peers get an environment of their own: several are GPL, and two need PyTorch.
peers:
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet --editable ".[all]" --requirement benchmarks/peers.txt
	$(PEERS)/python -m pip install --quiet --no-deps fuzzy-c-means==2.3.1  # It pins NumPy 1.
