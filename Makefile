PYTHON ?= python3
MARKS ?= not once
BIN := .venv/bin

.PHONY: run test test-postgres lint dev

run: .venv/.installed
	@exec $(BIN)/python manage.py serve $(if $(PORT),--port $(PORT))

dev: .venv/.installed-dev

test: dev
	$(BIN)/python -m pytest -n 2 --dist loadgroup

test-postgres: dev
	DATABASE_URL=postgresql:///postgres pg_virtualenv -t $(BIN)/python -m pytest tests/backend -m "$(MARKS)" -p no:cacheprovider

# mypy imports the settings, which must not touch the user's own data.
lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	OPTOSCRIBE_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Optoscribe needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: requirements-dev.txt requirements-lab.txt .venv/.installed
	$(BIN)/python -m pip install -r requirements-dev.txt
	@touch $@
