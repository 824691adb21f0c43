# Needs only Python 3.11+ and make. Without uv on PATH, a private copy is installed in .tools/.
PYTHON ?= python3
UV ?= $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
# How many processes run the tests. 0 runs them in pytest's own, as a debugger needs.
JOBS ?= auto
PYTEST = $(UV) run --locked pytest --numprocesses $(JOBS) --dist worksteal

.PHONY: run test test-all test-clients test-wheel check format

run: | $(UV)
	$(UV) run --locked --no-dev --extra semantic onmyradar serve $(ARGS)

# Leaves out the tests that are marked slow, and tries each row of the access table as three people.
test: | $(UV)
	$(PYTEST) -m "not slow" --few-people $(ARGS)

# Adds the browser, real servers, commands and git, the model, and every person in the access table.
test-all: | $(UV)
	$(PYTEST) $(ARGS)

# Runs Claude Code, Codex, Gemini CLI and Copilot CLI against a scripted model. Needs npm, and Linux.
test-clients: | $(UV)
	$(UV) run --locked python -m tests.clients --numprocesses $(JOBS) $(ARGS)

# Installs the wheel outside the checkout, as a user would, and runs the main job on it: with the locked versions of
# its dependencies, then with the lowest that it declares. Those count as direct only if pyproject.toml is named.
test-wheel: | $(UV)
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(UV) build --quiet --wheel --out-dir "$$folder" && \
	$(UV) export --quiet --locked --no-dev --extra semantic --no-emit-project --no-hashes -o "$$folder/locked.txt" && \
	for versions in "-r $$folder/locked.txt" "--resolution lowest-direct -r pyproject.toml --extra semantic"; do \
		echo "Installing with $$versions" && \
		$(UV) venv --quiet --clear --python $(PYTHON) "$$folder/venv" && \
		$(UV) pip install --quiet --no-compile-bytecode --python "$$folder/venv" $$versions "$$folder"/*.whl && \
		ONMYRADAR_INSTALLED="$$folder/venv/bin/onmyradar" \
			$(UV) run --locked pytest tests/cli/test_shipping.py -k installed || exit 1; \
	done

check: | $(UV)
	$(UV) run --locked ruff check .
	$(UV) run --locked ruff format --check .
	$(UV) run --locked djlint templates --lint
	$(UV) run --locked lint-imports
	$(UV) run --locked mypy
	$(UV) run --locked python manage.py makemigrations --check --dry-run --settings tests.settings

format: | $(UV)
	$(UV) run --locked ruff format .
	$(UV) run --locked ruff check --fix .

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
