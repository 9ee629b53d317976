PYTHON ?= python3
VENV ?= .venv
BUILD_DIR = build/python
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find cpp bindings tests examples -name '*.cpp' -o -name '*.hpp')
INSTALL = $(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=$(BUILD_DIR) \
	-Ccmake.define.JETSMITH_REFERENCE=ON -Ccmake.define.JETSMITH_WERROR=ON \
	-Ccmake.define.JETSMITH_SANITIZE=$(SANITIZE) -Cinstall.strip=false

.PHONY: build demo test lint format bench cpp sanitize

$(VENV)/.ready: SANITIZE =
$(VENV)/.ready: BUILD_DIR = build/python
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

# Builds and installs the C++ library on its own, then runs a program that finds it.
cpp: $(VENV)/.ready
	cmake -S cpp -B build/cpp -G Ninja --install-prefix $(abspath build/cpp/installed)
	cmake --build build/cpp --target install
	cmake -S examples/cpp -B build/cpp/example -G Ninja -DCMAKE_PREFIX_PATH=$(abspath build/cpp/installed)
	cmake --build build/cpp/example
	build/cpp/example/two_prongs

# The tests of the C++ core under ASan and UBSan. `python -S` keeps the editable install out.
SANITIZED = $(abspath build/sanitize/site)
PACKAGES = $(wildcard $(abspath $(VENV))/lib/python*/site-packages)
sanitize: SANITIZE = address,undefined
sanitize: BUILD_DIR = build/sanitize
sanitize: $(VENV)/.ready
	$(INSTALL) --no-deps --upgrade --target $(SANITIZED) .
	ln -sfn $(PACKAGES)/fastjet $(SANITIZED)/fastjet
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=$(SANITIZED):$(PACKAGES) \
		$(BIN)/python -S -m pytest --capture=sys tests/jets tests/emd tests/sim $(PYTEST_ARGS)
