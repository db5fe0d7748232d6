VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
MARKS ?= not slow or postgres
BIN := .venv/bin
NEST := nest-simulator==3.10.0

# Python compiles the few modules that it imports, and keeps them. pip would compile them all.
PIP := $(BIN)/python -m pip install --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-postgres lint dev nest

# Several processes share the cores, so no thread may spin while it waits for another.
test test-slow test-postgres: export OMP_NUM_THREADS := 1
test test-slow test-postgres: export OMP_WAIT_POLICY := PASSIVE

run: .venv/.installed
	@exec $(BIN)/python manage.py serve $(if $(PORT),--port $(PORT))

dev: .venv/.installed-dev

nest: .venv/.installed-nest

test: dev
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "not slow"

# These often wait for a site or a browser, so it takes three to fill two cores.
test-slow: dev
	$(BIN)/python -m pytest -n 3 --dist loadgroup -m slow

test-postgres: dev
	DATABASE_URL=postgresql:///postgres pg_virtualenv -t $(BIN)/python -m pytest tests/backend -m "$(MARKS)" -p no:cacheprovider

# mypy imports the settings, which must not touch the user's own data.
lint: dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	OPTOSCRIBE_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports
	npm run lint

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

# A .venv of another Python is made anew.
.venv/.python-$(VERSION):
	@$(PYTHON) -V | grep -qF " $(VERSION)." || { echo "Optoscribe needs Python $(VERSION). Name one with PYTHON=..."; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/.installed: requirements.txt pyproject.toml .venv/.python-$(VERSION)
	$(PIP) -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: requirements*.txt pyproject.toml .venv/.python-$(VERSION)
	$(PIP) -r requirements-dev.txt -e .
	@touch .venv/.installed $@

# NEST's build calls python3, which must be this one.
.venv/.built-nest: nest.cmake .venv/.python-$(VERSION)
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m pip wheel --no-deps --wheel-dir .venv/wheels $(NEST) \
		-C "cmake.define.CMAKE_PROJECT_INCLUDE=$(CURDIR)/nest.cmake"
	@touch $@

.venv/.installed-nest: .venv/.built-nest .venv/.installed
	$(PIP) --find-links .venv/wheels $(NEST)
	@touch $@
