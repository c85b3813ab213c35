# Everything is installed inside this folder: Python packages in .venv, other programs in .tools.
PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
FUZZ_SECONDS ?= 60
# Without bytecode, each worker of each test run would compile all the tests again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: agents demo docs promises test test-live check lint pins bench fuzz soak

demo: .venv/installed
	$(BIN)/okstra demo

# One more than there are cores, since many tests wait on other programs.
test: .venv/installed agents
	$(BIN)/pytest -n $$($(BIN)/python -c 'import os; print(os.cpu_count() + 1)') --dist worksteal

check: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

# The benchmark on real regressions. It calls the agents on your PATH, and you pay for it. CI never runs it.
test-live: .venv/installed
	$(BIN)/python -m benchmarks.regressions run $(ARGS)

docs: .venv/installed
	$(BIN)/python -m tests.docs.reference

promises: .venv/installed
	$(BIN)/python -m tests.promises.renew

# Kill okstra this many times in mid-run, and half as often in a fix, and check what follows each time.
CRASHES ?= 200
soak: .venv/installed
	OKSTRA_SOAK=$(CRASHES) $(BIN)/pytest -n auto --dist worksteal tests/reliability/test_crash*.py

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The real agent programs. Where they cannot be installed, the tests that drive them skip and say why.
agents:
	@cmp -s tests/support/agents/package.json .tools/agents/installed || \
		PATH="$(CURDIR)/.tools/conda/node/bin:$$PATH" tests/support/agents/install.sh .tools/agents || \
		echo "The agent programs could not be installed with npm; their tests will be skipped."

bench: .venv/installed .tools/peers/ai-jury/installed .tools/peers/orkestra-runtime/installed
	for script in benchmarks/*.py; do echo "== $$script"; $(BIN)/python "$$script" || exit; done

# Each peer has an environment of its own. One that cannot be installed is left out of the benchmarks.
install_peer = $(UV) venv -q --allow-existing --python "$(2)" $(@D) && \
	$(UV) pip install -q --python $(@D) --compile-bytecode $(1) && touch $@ || echo "$(1) could not be installed."
PYTHON_312 ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.12*/bin/python) 3.12)

.tools/peers/ai-jury/installed: | .venv/installed
	$(call install_peer,ai-jury==1.28.0,$(BIN)/python)

.tools/peers/orkestra-runtime/installed: | .venv/installed
	$(call install_peer,orkestra-runtime==0.5.5,$(PYTHON_312))

fuzz: .tools/atheris/installed
	for target in answers citations streams; do echo "== $$target"; \
		PYTHONPATH=.tools/atheris $(BIN)/python fuzz/$$target.py -max_total_time=$(FUZZ_SECONDS) || exit; done

.tools/atheris/installed: | .venv/installed
	$(UV) pip install -q --python .venv --target $(@D) atheris==3.0.0
	touch $@

pins: $(UV)
	$(UV) pip compile -q --universal --python-version 3.11 --all-extras --group dev --no-header --no-annotate \
		pyproject.toml -o requirements.txt

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install -q -c requirements.txt uv

.venv/installed: pyproject.toml requirements.txt | $(UV)
	$(UV) venv -q --allow-existing --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" .venv
	$(UV) pip install -q --python .venv --compile-bytecode -r requirements.txt -e .
	touch $@
