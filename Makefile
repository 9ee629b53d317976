PYTHON ?= python3
VENV ?= .venv
BUILD_DIR ?= build/python
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find cpp bindings tests benchmarks -name '*.cpp' -o -name '*.hpp')
INSTALL = $(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=$(BUILD_DIR) \
	-Ccmake.define.JETSMITH_REFERENCE=ON -Ccmake.define.JETSMITH_WERROR=ON \
	-Ccmake.define.JETSMITH_SANITIZE=$(SANITIZE) -Cinstall.strip=false

.PHONY: build demo test lint format bench

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group build --group test --group lint
	$(INSTALL) --editable '.[all]'
	touch $@

build: $(VENV)/.ready
	$(INSTALL) --no-deps --editable .

demo: build
	$(BIN)/jetsmith demo

test: lint
	$(BIN)/pytest --numprocesses=auto

lint: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/.ready
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/clang-format -i $(CPP_FILES)

bench: build
	PYTHONPATH=tests $(BIN)/python benchmarks/run.py $(ROWS)
