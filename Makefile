PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: quickstart test install

# Train a 1234 bot for a minute, then score it against three greedy bots.
quickstart: install
	@run=runs/quickstart-$$(date +%Y%m%d-%H%M%S) && set -x && \
	$(BIN)/baraha train 1234 --out $$run --minutes 1 && \
	$(BIN)/baraha arena 1234 $$run/bot.onnx greedy --hands 100000

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,dev]"
	touch $@
