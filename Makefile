VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
MARKS ?= not slow
BIN := .venv/bin
NEST := nest-simulator==3.10.0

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
.venv/.built-nest: nest.cmake .venv/.python-$(VERSION)
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m pip wheel --no-deps --wheel-dir .venv/wheels $(NEST) \
		-C "cmake.define.CMAKE_PROJECT_INCLUDE=$(CURDIR)/nest.cmake"
	@touch $@

.venv/.installed-nest: .venv/.built-nest .venv/.installed
	$(BIN)/python -m pip install --find-links .venv/wheels $(NEST)
	@touch $@
