# Needs only Python 3.11+ and make. Without uv on PATH, a private copy is installed in .tools/.
PYTHON ?= python3
UV ?= $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)

.PHONY: run test check format

run: | $(UV)
	$(UV) run --locked --no-dev --extra semantic onmyradar serve $(ARGS)

test: | $(UV)
	$(UV) run --locked pytest $(ARGS)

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
