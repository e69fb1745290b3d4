# CleverCSV has no wheel for Python 3.15.
PYTHON ?= $(shell python3.14 -V >/dev/null 2>&1 && echo python3.14 || echo python3)
VENV ?= .venv
SITE ?= dist/site
PORT ?= 8000
BIN := $(VENV)/bin
READY := $(VENV)/ready
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4
SAME_PYTHON = [ "$$($(PYTHON) -V)" = "$$($(BIN)/python -V 2>/dev/null)" ]

.PHONY: run site test test-slow test-js test-all lint bench transformer pictures constraints

run: $(READY)
	$(BIN)/reverie $(ARGS)

site: $(READY)
	$(BIN)/reverie site $(SITE) $(ARGS)
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory $(SITE) $(PORT)

test: $(READY)-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(READY)-dev
	$(PYTEST) -m slow $(ARGS)

test-js:
	npm test

test-all: test test-slow test-js

lint: $(READY)-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm run lint

bench: $(READY)-dev
	$(BIN)/python -m benchmarks $(ARGS)
	$(BIN)/python -m benchmarks.shared_server
	$(BIN)/python -m benchmarks.shared_server --busy --leave
	$(BIN)/python -m benchmarks.discovery
	$(BIN)/python -m benchmarks.graphs
	$(BIN)/python -m benchmarks.numerals

transformer: $(READY)
	$(INSTALL) ".[transformer]"

pictures: $(READY)-dev
	$(BIN)/python -m benchmarks.screenshots

# Records the installed versions. Upgrade the environment and run the tests first.
constraints: $(READY)-dev
	$(BIN)/pip list --format freeze --exclude reverie-explorer --exclude pip > constraints.txt

# Creating an environment over that of another Python would mix the two.
$(READY): pyproject.toml requirements.txt constraints.txt
	$(PYTHON) -m venv $$($(SAME_PYTHON) || echo --clear) $(VENV)
	$(INSTALL) .
	touch $@

$(READY)-dev: $(READY)
	$(INSTALL) ".[dev]"
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
