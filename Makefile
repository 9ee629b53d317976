PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find cpp bindings tests examples -name '*.cpp' -o -name '*.hpp')
COMPILE = $(BIN)/pip install --quiet --no-build-isolation -Cinstall.strip=false
INSTALL = $(COMPILE) -Cbuild-dir=build/python -Ccmake.define.JETSMITH_REFERENCE=ON \
	-Ccmake.define.JETSMITH_WERROR=$(if $(CI),ON,OFF)

.PHONY: build demo test lint format bench cpp sanitize

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group build
	touch $@

$(VENV)/.ready: $(VENV)/.tools
	$(BIN)/pip install --quiet --group test --group lint
	$(INSTALL) --editable '.[all]'
	touch $@

build: $(VENV)/.ready
	$(INSTALL) --no-deps --editable .

demo: $(VENV)/.tools
	$(INSTALL) --editable .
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
cpp: $(VENV)/.tools
	cmake -S cpp -B build/cpp -G Ninja --install-prefix $(abspath build/cpp/installed)
	cmake --build build/cpp --target install
	cmake -S examples/cpp -B build/cpp/example -G Ninja -DCMAKE_PREFIX_PATH=$(abspath build/cpp/installed)
	cmake --build build/cpp/example
	build/cpp/example/two_prongs

# The tests of the C++ core under ASan and UBSan. `python -S` keeps the editable install out.
SANITIZED = $(abspath build/sanitize/site)
PACKAGES = $(wildcard $(abspath $(VENV))/lib/python*/site-packages)
sanitize: $(VENV)/.ready
	$(COMPILE) -Cbuild-dir=build/sanitize -Ccmake.define.JETSMITH_SANITIZE=address,undefined \
		--no-deps --upgrade --target $(SANITIZED) .
	ln -sfn $(PACKAGES)/fastjet $(SANITIZED)/fastjet
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=$(SANITIZED):$(PACKAGES) \
		$(BIN)/python -S -m pytest --capture=sys tests/jets tests/emd tests/sim $(PYTEST_ARGS)
