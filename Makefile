PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# The tests start hundreds of interpreters, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

CPP_FILES = $(shell find cpp bindings tests examples -name '*.cpp' -o -name '*.hpp')
COMPILE = $(BIN)/pip install --quiet --no-build-isolation -Cinstall.strip=false
SHARED_BUILD = -Cbuild-dir=build/python -Ccmake.define.JETSMITH_WERROR=$(if $(CI),ON,OFF)
INSTALL = $(COMPILE) $(SHARED_BUILD) -Ccmake.define.JETSMITH_REFERENCE=ON

.PHONY: module build dist installs demo test lint docs reference format bench cpp sanitize races

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet 'pip>=26.3'
	$(BIN)/pip install --quiet --group build
	touch $@

$(VENV)/.ready: $(VENV)/.tools
	$(BIN)/pip install --quiet $(BYTECODE) --group test --group lint --group docs
	$(BIN)/pip install --quiet $(BYTECODE) --no-build-isolation --only-deps '.[all]'
	touch $@

module: $(VENV)/.tools
	$(INSTALL) --no-deps --editable .

build: $(VENV)/.ready module

demo: $(VENV)/.tools
	$(INSTALL) --editable .
	$(BIN)/jetsmith demo

# Compiling, installing and linting run side by side. Of the packages installed, only what the tests
# import is byte-compiled. A file's tests stay on one worker, which makes their fixtures once.
test:
	$(MAKE) --no-print-directory --jobs BYTECODE=--no-compile module lint docs $(ALSO)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --dist=loadfile \
		--no-loadscope-reorder $(PYTEST_ARGS)

lint: $(VENV)/.ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

# Any warning, such as of a broken link or a page that the README does not list, is an error.
docs: $(VENV)/.ready
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . build/docs

reference: build
	$(BIN)/python docs/tools/reference.py

format: $(VENV)/.ready
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/clang-format -i $(CPP_FILES)

bench: build
	PYTHONPATH=tests $(BIN)/python benchmarks/run.py $(ROWS)

# Installs the C++ library that the folder $(1) builds, then runs a program that finds it.
define USE_LIBRARY
cmake --build $(1) --target jetsmith
cmake --install $(1) --component library --prefix $(abspath $(1)/installed)
cmake -S examples/cpp -B $(1)/example -G Ninja -DCMAKE_PREFIX_PATH=$(abspath $(1)/installed)
cmake --build $(1)/example
$(1)/example/two_prongs
endef

cpp: $(VENV)/.tools
	cmake -S cpp -B build/cpp -G Ninja
	$(call USE_LIBRARY,build/cpp)

# The wheel is linked from the objects of the editable install.
dist: module
	rm -f dist/jetsmith-*
	$(BIN)/pip wheel --quiet --no-build-isolation --no-deps --wheel-dir dist $(SHARED_BUILD) \
		-Ccmake.define.JETSMITH_REFERENCE=OFF .
	$(BIN)/python -c 'from scikit_build_core import build; build.build_sdist("dist")'

ROUTES ?= wheel
installs: dist
	$(call USE_LIBRARY,build/python)
	$(BIN)/python validation/install.py $(ROUTES)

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
sanitize: build
	$(call SANITIZED_BUILD,address$(COMMA)undefined$(COMMA)float-cast-overflow,$(WIDEST))
	JETSMITH_FUZZ=$(EXAMPLES) $(call SANITIZED_TESTS,libasan.so) $(SANITIZED)

races: build
	$(call SANITIZED_BUILD,thread,baseline)
	OPENBLAS_NUM_THREADS=1 $(call SANITIZED_TESTS,libtsan.so) tests/fuzz/test_threads.py
