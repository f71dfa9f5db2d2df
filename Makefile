ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif
BIN := .venv/$(SCRIPTS)
PEERS := .venv-peers/$(SCRIPTS)
LOWEST := .venv-lowest/$(SCRIPTS)
PYTEST := -m pytest -q -n 2

.PHONY: demo test test-lowest lint docs peers python-version

demo: .venv/installed
	$(BIN)/mifuzzy demo

test: .venv/developing
	$(BIN)/python $(PYTEST)

# The tests with the oldest version of each library that pyproject.toml allows.
test-lowest: | python-version
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/python -m pip install --quiet uv
	$(LOWEST)/python -m uv pip install --quiet --resolution lowest-direct --editable ".[dev]"
	$(LOWEST)/python $(PYTEST)

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/build_api.py

# The peers get an environment of their own: several are GPL, and two need PyTorch.
peers: | python-version
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/python -m pip install --quiet --editable ".[all]" --requirement benchmarks/peers.txt
	$(PEERS)/python -m pip install --quiet --no-deps fuzzy-c-means==2.3.1  # It pins NumPy 1.

.venv/created:
	@$(MAKE) --no-print-directory python-version
	$(PYTHON) -m venv .venv
	@touch $@

.venv/installed: .venv/created pyproject.toml
	@echo "Installing into .venv, which takes a minute or so the first time."
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/developing: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@

python-version:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 14))" || { \
	    echo "mifuzzy needs Python 3.14 or later, and '$(PYTHON)' is not that."; \
	    echo "Name one that is, as in: make demo PYTHON=python3.14"; exit 1; }
