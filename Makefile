PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint schemas

install: .venv/installed

demo: install
	@$(BIN)/python verifier/demo.py

# One worker more than two cores, since many tests wait for a sandbox or a server.
test: .venv/installed-dev
	$(BIN)/python -m pytest -n 3 --dist worksteal $(ARGS)

# Each harness is checked alone, because they all have a main.py.
lint: .venv/installed-dev
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(BIN)/python -m mypy verifier harnesses/kit harnesses/improvers
	for main in $$(find harnesses -name main.py); do $(BIN)/python -m mypy $$(dirname $$main) || exit 1; done
	PYTHONPATH=harnesses $(BIN)/lint-imports

schemas: .venv/installed-dev
	$(BIN)/python verifier/write_schemas.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "benchseal needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing benchseal into .venv (about a minute, once)"
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@$(BIN)/python -m compileall -q verifier
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
