PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find cpp bindings tests examples -name '*.cpp' -o -name '*.hpp')
COMPILE = $(BIN)/pip install --quiet --no-build-isolation -Cinstall.strip=false
INSTALL = $(COMPILE) -Cbuild-dir=build/python -Ccmake.define.JETSMITH_REFERENCE=ON \
	-Ccmake.define.JETSMITH_WERROR=$(if $(CI),ON,OFF)

.PHONY: build demo test lint format bench cpp sanitize races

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

# Builds under sanitizers, each into a folder of its own and only for what this processor can run.
# `python -S` keeps the editable install out, and the sanitizer must load before any other library.
PACKAGES = $(wildcard $(abspath $(VENV))/lib/python*/site-packages)
WIDEST = $$($(BIN)/python -c 'from jetsmith import _core; print(_core.instruction_sets()[-1])')
SANITIZED_BUILD = $(COMPILE) --no-deps --upgrade --target build/$@/site -Cbuild-dir=build/$@ \
	-Ccmake.define.JETSMITH_SANITIZE=$(1) -Ccmake.define.JETSMITH_WIDEST=$(2) . \
	&& ln -sfn $(PACKAGES)/fastjet build/$@/site/fastjet
SANITIZED_TESTS = LD_PRELOAD="$$($(CXX) -print-file-name=$(1)) $$($(CXX) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=halt_on_error=1 \
	TSAN_OPTIONS=halt_on_error=1 PYTHONPATH=$(abspath build/$@/site):$(PACKAGES) \
	$(BIN)/python -S -m pytest --capture=sys $(PYTEST_ARGS)

COMMA = ,
EXAMPLES ?= 1000
SANITIZED ?= tests/fuzz tests/jets tests/emd tests/sim
sanitize: $(VENV)/.ready
	$(call SANITIZED_BUILD,address$(COMMA)undefined$(COMMA)float-cast-overflow,$(WIDEST))
	JETSMITH_FUZZ=$(EXAMPLES) $(call SANITIZED_TESTS,libasan.so) $(SANITIZED)

races: $(VENV)/.ready
	$(call SANITIZED_BUILD,thread,baseline)
	OPENBLAS_NUM_THREADS=1 $(call SANITIZED_TESTS,libtsan.so) tests/fuzz/test_threads.py
