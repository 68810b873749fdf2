PYTHON ?= python3
VENV ?= .venv
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)

.PHONY: bench check-cluster check-distributed check-exact check-install check-kuhn check-oldest chromium docs examples lint pytest quickstart soak test install

# Train a 1234 bot for a minute, then score it against three greedy bots.
quickstart: install
	@run=runs/quickstart-$$(date +%Y%m%d-%H%M%S) && set -x && \
	$(BIN)/baraha train 1234 --out $$run --minutes 1 && \
	$(BIN)/baraha arena 1234 $$run/bot.onnx greedy --hands 100000

test:
	$(MAKE) --jobs 3 lint docs pytest

# Idle threads of one worker would spin on the core of the other.
pytest: chromium
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: install node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx eslint app eslint.config.mjs

# The manual, as a site in docs/_build/. A warning or a broken link fails it.
docs: install
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs docs/_build

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund
	touch $@

chromium: install
	$(BIN)/python tests/app/web/chromium.py

# The browser tests in the Firefox on PATH. Later Playwrights need more of WebDriver BiDi than Firefox 153 has.
.PHONY: check-firefox check-server pictures
check-firefox: install
	$(BIN)/pip install --quiet --upgrade --target .venv-firefox "playwright==1.58.*"
	BARAHA_TEST_BROWSER=firefox PYTHONPATH=.venv-firefox $(BIN)/pytest -q tests/app/web/test_browser*.py $(ARGS)

# How soon moves reach the others, at 50 tables of four people. Leave the machine idle.
check-server: install
	$(BIN)/python tools/measure/serve_latency.py

# Retake the manual's pictures of the browser.
pictures: chromium
	cd tests && $(abspath $(BIN))/python -m app.web.pictures

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,dev]"
	touch $@

# The checks of docs/results/reliability.md. PARTS names some parts of the soak, and ARGS go to pytest.
check-install:
	$(PYTHON) -m tools.release.install $(if $(OTHER_PYTHON),--other-python "$(OTHER_PYTHON)")

check-cluster: install
	$(BIN)/python -m tools.release.cluster $(ARGS)

check-distributed: install
	$(BIN)/python -m tools.release.distributed $(PARTS)

check-exact: install
	$(BIN)/python tools/release/short_rounds.py

check-kuhn: install
	$(BIN)/python tools/release/kuhn_equilibrium.py $(SEEDS)

soak: install
	$(BIN)/python -m tools.release.soak $(PARTS)

check-oldest: .venv-oldest/installed
	.venv-oldest/$(SCRIPTS)/python tests/app/web/chromium.py
	NUMBA_BOUNDSCHECK=1 .venv-oldest/$(SCRIPTS)/pytest -q -W ignore::DeprecationWarning $(ARGS)

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	$(PYTHON) -m tools.release.oldest > .venv-oldest/oldest.txt
	.venv-oldest/$(SCRIPTS)/pip install --quiet --constraint .venv-oldest/oldest.txt --editable ".[train,dev]"
	touch $@

# Tianshou, TorchRL and RLlib pin versions that clash, so each gets an environment, with the torch of the main one.
LIBRARIES := tianshou torchrl rllib
NEEDS_tianshou := tianshou>=2.1,<3
NEEDS_torchrl := torchrl>=0.15,<0.16
NEEDS_rllib := ray[rllib]>=2.61,<3
EXAMPLES := random_loop single_file_ppo own_network own_bot chat_endpoint local_model sweep psro deep_cfr behaviour_cloning open_spiel_cfr train_sb3

examples: install $(LIBRARIES:%=.venv-%/with-library)
	$(BIN)/pip install --quiet --constraint constraints.txt ipykernel nbclient optuna pandas transformers
	set -e; for example in $(EXAMPLES); do $(BIN)/python examples/$$example.py; done
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter-execute examples/first_study.ipynb
	set -e; for library in $(LIBRARIES); do .venv-$$library/$(SCRIPTS)/python examples/train_$$library.py; done

.venv-%/with-library: pyproject.toml | install
	$(PYTHON) -m venv .venv-$*
	.venv-$*/$(SCRIPTS)/pip install --quiet --editable . "$(NEEDS_$*)" \
		"torch==$$($(BIN)/python -c "from importlib.metadata import version; print(version('torch').split('+')[0])")"
	touch $@

# Time Baraha beside its peers, and rewrite docs/results/speed.md. PARTS names some of the measurements to repeat.
bench: .venv-bench/with-peers
	.venv-bench/$(SCRIPTS)/python -m tools.measure.speed $(PARTS)

.venv-bench/with-peers: pyproject.toml constraints.txt tools/measure/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/$(SCRIPTS)/pip install --quiet --constraint constraints.txt --editable ".[train]" -r tools/measure/requirements.txt
	touch $@
