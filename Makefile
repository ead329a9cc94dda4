# Each target sets up everything that it needs, inside this folder where it can.
PYTHON ?= python3
BIN := .venv/bin
PYTHON_TOOLS := .venv/.installed
JS_TOOLS := node_modules/.installed
OTHER_HOSTS := tests/hosts/node_modules/.installed
FUZZED := notes journal importers bridge hooks commands speech values transcripts hosts state \
	configuration checkout
WINDOWS := .windows

.PHONY: test test-hosts test-windows lint demo bench soak fuzz
.NOTPARALLEL:

test: lint
	@sh scripts/system-packages.sh git bwrap chromium
	$(BIN)/pytest -n 2 --dist loadfile -m 'not other_host'

# One at a time: these programs are heavy, and a hook that is kept waiting gives up.
test-hosts: $(PYTHON_TOOLS) $(OTHER_HOSTS)
	@sh scripts/system-packages.sh git bwrap
	$(BIN)/pytest -m other_host

# Without its preloader, Wine now and then fails to start a program.
test-windows: $(WINDOWS)/programs/.installed $(WINDOWS)/git/.installed
	@sh scripts/system-packages.sh wine wine-preloader
	$(BIN)/python -c 'from khipu.search.semantic import model; model.pull()'
	bash scripts/windows/python.sh -m pytest -n 2 -m 'not real_host' $(or $(TESTS),@tests/on-windows.txt)

lint: $(PYTHON_TOOLS) $(JS_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint --lint src/khipu/board/templates
	node_modules/.bin/tsc

demo: $(PYTHON_TOOLS)
	@sh scripts/system-packages.sh git bwrap
	@$(BIN)/python -m scripts.demo

soak: $(PYTHON_TOOLS)
	SOAK=1 $(BIN)/pytest -n 2 tests/reliability tests/sync tests/fuzz tests/hosts/test_warm_hooks.py

fuzz: $(PYTHON_TOOLS)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check atheris
	for target in $(or $(TARGETS),$(FUZZED)); do \
		$(BIN)/python -m tests.fuzz $$target $(or $(SECONDS),600) || exit 1; done

bench: $(PYTHON_TOOLS)
	$(BIN)/python -m bench $(if $(DATA),--data "$(DATA)") $(PARTS)

$(PYTHON_TOOLS): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Khipu needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

$(JS_TOOLS): package.json
	@sh scripts/system-packages.sh npm
	npm install --include=dev --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@

# Of the install scripts only that of `node` runs, which fetches Node 22 for this machine.
# Hermes pins its dependencies, so it gets an environment of its own.
$(OTHER_HOSTS): tests/hosts/package.json | $(PYTHON_TOOLS) $(JS_TOOLS)
	cd tests/hosts && npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	cd tests/hosts && npm rebuild --loglevel=error node
	$(PYTHON) -m venv tests/hosts/.hermes
	tests/hosts/.hermes/bin/python -m pip install --quiet --disable-pip-version-check hermes-agent==0.19.0
	@touch $@

$(WINDOWS)/programs/.installed: scripts/windows/install-python.sh $(PYTHON_TOOLS)
	@sh scripts/system-packages.sh x86_64-w64-mingw32-gcc
	sh $< "$(CURDIR)/$(WINDOWS)"
	@touch $@

$(WINDOWS)/git/.installed: scripts/windows/build-git.sh
	@sh scripts/system-packages.sh x86_64-w64-mingw32-gcc mingw-zlib xz
	sh $< "$(CURDIR)/$(WINDOWS)"
	@touch $@
