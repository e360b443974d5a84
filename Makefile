PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lab test test-lowest lint docs

demo: .venv/has-base
	$(BIN)/tjob run notebooks/quickstart.ipynb
	$(BIN)/tjob log --workdir notebooks "SELECT job_name, processing_state, start_time, end_time, rows_affected FROM job_log ORDER BY start_time DESC LIMIT 1"

lab: .venv/has-notebooks
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab notebooks/quickstart.ipynb

test: .venv/has-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -q -n 2 --dist loadfile

# A quick part of the tests, with each declared dependency at its lowest version.
LOWEST := .venv/lowest/bin/python
LOWEST_TESTS := tests/components/test_examples.py tests/components/test_map.py tests/expressions/java/test_in_jobs.py \
	$(patsubst %,tests/runtime/formats/test_%.py,formats frames parquet excel)

test-lowest: .venv/has-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[xls,edifact,ldif,properties,http]"
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis odfpy polars pytest pytest-timeout pytest-xdist
	$(LOWEST) -m pytest -q -n 2 $(LOWEST_TESTS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/has-dev
	for page in docs/*.py; do $(BIN)/python $$page || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(if $(filter base,$*),,[$*])"
	$(BIN)/python -m compileall -q talend_nb
	touch $@
