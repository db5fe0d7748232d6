VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
MARKS ?= not slow
BIN := .venv/bin

.PHONY: run test test-slow test-postgres lint dev nest

run: .venv/.installed
	@exec $(BIN)/python manage.py serve $(if $(PORT),--port $(PORT))

dev: .venv/.installed-dev

nest: .venv/.installed-nest

test: dev
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "not slow"

test-slow: dev
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m slow

test-postgres: dev
	DATABASE_URL=postgresql:///postgres pg_virtualenv -t $(BIN)/python -m pytest tests/backend -m "$(MARKS)" -p no:cacheprovider

# mypy imports the settings, which must not touch the user's own data.
lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	OPTOSCRIBE_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

# A .venv of another Python is made anew.
.venv/.python-$(VERSION):
	@$(PYTHON) -V | grep -qF " $(VERSION)." || { echo "Optoscribe needs Python $(VERSION). Name one with PYTHON=..."; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/.installed: requirements.txt pyproject.toml .venv/.python-$(VERSION)
	$(BIN)/python -m pip install -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: requirements-dev.txt requirements-lab.txt .venv/.installed
	$(BIN)/python -m pip install -r requirements-dev.txt
	@touch $@

# NEST's build calls python3, which must be this one.
.venv/.installed-nest: requirements-nest.txt .venv/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pip install -r requirements-nest.txt
	@touch $@
