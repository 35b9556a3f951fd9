PYTHON ?= python3
UV := $(if $(shell command -v uv),uv,.tools/bin/uv)
BOOTSTRAP := $(filter .tools/%,$(UV))
GET_UV := install --quiet --target .tools uv
PIP_ZIPAPP := https://bootstrap.pypa.io/pip/pip.pyz
# Locks name versions only, so they hold for any package index, platform and Python from 3.11.
COMPILE = $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: run install test lint format bench lock

run: install
	@exec .venv/bin/callqa up --demo $(ARGS)

install: .venv/installed

test: install
	.venv/bin/pytest --numprocesses=auto --maxprocesses=4 $(ARGS)

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/djlint templates --lint --check
	.venv/bin/lint-imports
	CALLQA_DATA_DIR="$(CURDIR)/.mypy_cache/data" .venv/bin/mypy

format: install
	.venv/bin/ruff check --fix-only --quiet .
	.venv/bin/ruff format --quiet .
	.venv/bin/djlint templates --reformat --quiet --warn

bench: install
	.venv/bin/python -m benchmarks $(ARGS)

lock: | $(BOOTSTRAP)
	$(COMPILE) --output-file requirements.lock $(ARGS)
	$(COMPILE) --extra dev --constraint requirements.lock --output-file requirements-dev.lock $(ARGS)

.venv/installed: pyproject.toml requirements-dev.lock | $(BOOTSTRAP)
	test -x .venv/bin/python || $(UV) venv --quiet --python "$(PYTHON)" .venv
	$(UV) pip install --python .venv/bin/python --compile-bytecode --requirement requirements-dev.lock --editable .
	touch $@

# Takes pip from the system, else from a new environment, else from its makers: Debian's Python may have neither.
.tools/bin/uv:
	mkdir -p .tools
	if "$(PYTHON)" -m pip --version >/dev/null 2>&1; then "$(PYTHON)" -m pip $(GET_UV); \
	elif "$(PYTHON)" -m venv .tools/venv >/dev/null 2>&1; then .tools/venv/bin/python -m pip $(GET_UV); \
	else "$(PYTHON)" -c "import urllib.request as r; r.urlretrieve('$(PIP_ZIPAPP)', '.tools/pip.pyz')" \
		&& "$(PYTHON)" .tools/pip.pyz $(GET_UV); fi
