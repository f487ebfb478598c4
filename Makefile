PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
PROTOC := $(BIN)/python -m grpc_tools.protoc -I protos \
	--plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy --plugin=protoc-gen-mypy_grpc=$(BIN)/protoc-gen-mypy_grpc

.PHONY: setup demo test lint protos lock

setup: .venv/installed

# pip compiles no bytecode for an editable install, and Python may be set not to write it.
.venv/running: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	$(BIN)/python -m compileall -q protos services clients training
	touch $@

# torch is left out of the lock, which would otherwise pull in CUDA on every Linux machine.
.venv/installed: .venv/running requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt $(TORCH)
	touch $@

demo: .venv/running
	$(BIN)/crowdpulse demo $(if $(SOURCE),"$(SOURCE)")

test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

OUT ?= protos
protos: setup
	$(PROTOC) --python_out=$(OUT) --grpc_python_out=$(OUT) --mypy_out=quiet:$(OUT) --mypy_grpc_out=quiet:$(OUT) \
		protos/crowdpulse/v1/*.proto

lock:
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 --extra dev \
		pyproject.toml -o requirements-dev.txt
