# Each target sets up what it needs in .venv, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo docs test test-slow test-wheel test-floors lint perf

demo: $(VENV)/.base
	$(BIN)/morl run

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile -m "not slow"

test-slow: $(VENV)/.peers
	$(BIN)/pytest -n auto --dist worksteal -m slow

# In an empty environment of PYTHON, outside the checkout.
test-wheel:
	.ci/wheel $(PYTHON)

test-floors:
	.ci/floors $(PYTHON)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict morl
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning docs docs/_build

perf: $(VENV)/.peers
	$(BIN)/python -m perf $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(VENV)/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $@

# Tests use the wrappers of gymnax 1, which work with a newer Gymnasium than it asks for.
$(VENV)/.peers: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --editable ".[deep,jax,mujoco,peers]" "gymnasium>=1.4"
	$(BIN)/python -m pip install --quiet --no-deps "gymnax>=1.1"
	touch $@
