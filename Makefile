PYTHON ?= python3
BIN := .venv/bin
# Byte code is written on first use. Compiling all of torch at once would slow the install.
unexport PYTHONDONTWRITEBYTECODE

PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo test test-all lint windows-zip

demo: .venv/.installed
	$(BIN)/rarefind demo

test: .venv/.installed
	$(PYTEST) -m "not slow"

test-all: .venv/.installed
	$(PYTEST) --durations 20

lint: .venv/.installed
	bash .ci/lint $(BIN)

windows-zip: .venv/.installed
	$(BIN)/python windows/build_zip.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@
