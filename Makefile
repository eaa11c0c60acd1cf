# Every target sets up what it needs, in .venv. To choose the Python: make PYTHON=python3.12 demo
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-long test-slow lint notebooks bench reproduce clean

demo: .venv/.has-core
	$(BIN)/keras-transformer demo

test: .venv/.has-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-long: .venv/.has-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m long

test-slow: .venv/.has-dev
	$(BIN)/pytest -m slow

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/.has-notebooks
	$(BIN)/jupyter lab notebooks

bench: .venv/.has-bench
	$(BIN)/python -m benchmarks

# Retrains the models in saved_models/ into runs/, and scores them. It resumes if it is stopped.
reproduce: reproduce-en-zh reproduce-zh-en reproduce-multi30k-en-de

LAST_RUN := --epochs 18 --consistency 0.6 --dropout-rate 0.1 --learning-rate 0.004

reproduce-both: .venv/.has-core
	$(BIN)/keras-transformer train tatoeba-zh --both-ways --fold --vocab-size 5500 --epochs 20 --dropout-rate 0.1 --out runs/both

reproduce-en-zh: reproduce-both
	$(BIN)/keras-transformer train tatoeba-zh --init runs/both --epochs 2 --out runs/en-zh-1
	$(BIN)/keras-transformer train tatoeba-zh --init runs/en-zh-1 $(LAST_RUN) --out runs/en-zh
	$(BIN)/keras-transformer evaluate tatoeba-zh --model runs/en-zh --confidence

reproduce-zh-en: reproduce-both
	$(BIN)/keras-transformer train tatoeba-zh --reverse --init runs/both --epochs 2 --out runs/zh-en-1
	$(BIN)/keras-transformer train tatoeba-zh --reverse --init runs/zh-en-1 $(LAST_RUN) --out runs/zh-en
	$(BIN)/keras-transformer evaluate tatoeba-zh --reverse --model runs/zh-en --confidence

reproduce-multi30k-en-de: .venv/.has-core
	$(BIN)/keras-transformer train multi30k-tok --epochs 24 --out runs/multi30k-en-de
	$(BIN)/keras-transformer evaluate multi30k-tok --model runs/multi30k-en-de --tokenize none --confidence

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' || { \
	  echo "This needs Python 3.11 to 3.14, and '$(PYTHON)' is: $$($(PYTHON) --version 2>&1)"; \
	  echo "Name another, as in: make PYTHON=python3.12 $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.has-core: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.has-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	@touch $@
