PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint demo docs

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev,docs]"
	touch $@

test: setup
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: setup
	$(BIN)/python examples/breast_cancer_csv.py build/demo/breast_cancer.csv
	$(BIN)/skswarm scorecard build/demo/breast_cancer.csv --target diagnosis --positive malignant \
		-o build/demo/model.json --report build/demo/report.html

docs: setup
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict
