PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/peers/bin:$(CURDIR)/.tools/node/bin:$(PATH)

# Compiling modules at each start takes more memory than reading a file does, and would be measured.
unexport PYTHONDONTWRITEBYTECODE

# Programs that some tests and benchmarks need. Without micromamba, those skip and say why.
ifneq ($(shell command -v micromamba),)
TOOLS := .tools/k8s .tools/peers $(if $(shell command -v node),,.tools/node)
endif
conda-k8s := kubernetes-server=1.34 kubernetes-client=1.34 etcd
conda-peers := jq=1.8 jaq
conda-node := nodejs
conda-newest-python := python

# The tests that also run on the lowest versions that we declare, and on the newest Python.
CORE_TESTS := $(addprefix tests/,reader api writer sources aws kube arrow)

.PHONY: demo test lint docs bench gates tools test-lowest test-newest test-installs

demo: .venv/has-bench
	$(BIN)/python -m bench.demo

test: .venv/has-dev tools
	$(BIN)/pytest

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/mkdocs build --strict

bench: .venv/has-bench
	$(BIN)/pytest --benchmark-only --bench-report=reports

gates: .venv/has-dev tools
	$(BIN)/pytest -q --benchmark-only --bench-all --bench-size=2MB --bench-rounds=1

test-lowest: .venv/has-dev tools
	bash .ci/test-in lowest $(PYTHON) $(CORE_TESTS)

test-newest: .venv/has-dev tools .tools/newest-python
	bash .ci/test-in newest .tools/newest-python/bin/python $(CORE_TESTS)

test-installs: .venv/has-dev .tools/newest-python
	bash .ci/check-installs $(PYTHON) .tools/newest-python/bin/python

tools: $(TOOLS)

.tools/%:
	micromamba create -q -y -p "$(CURDIR)/$@" -c conda-forge $(conda-$*) || { rm -rf $@; false; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
