PYTHON ?= python$(shell cat .python-version)
CORES ?= 8
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: tables test lint bench

# make tables CONFIG="preset=frozen datasets=office31"
tables: .venv/.with-core
	$(BIN)/snakemake --cores $(CORES) all_tables $(if $(CONFIG),--config $(CONFIG))

test: .venv/.with-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# make bench PARTS="adapt planning"
bench: .venv/.with-bench
	$(BIN)/python benchmarks/targets.py $(PARTS)

.venv/.with-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
