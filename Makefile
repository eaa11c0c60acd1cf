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

# Both Chinese models have five stages: all the data; everyday text; copying and typos; negation,
# units, times, amounts and names; and interface strings.
ENCODER := hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
CHINESE := everyday-zh examples-zh articles-zh wikipedia-zh definitions-zh
BATCHES := --valid flores-zh --batch-tokens 4096 --accumulate 1
STAGE_1 := $(CHINESE) bible-notes-zh manuals-zh interface-zh words-zh cedict-zh $(BATCHES) \
  --weight everyday-zh=3 --weight examples-zh=2 --weight articles-zh=2 --weight wikipedia-zh=3 \
  --weight manuals-zh=0.5 --weight interface-zh=2 \
  --copying 0.1 --source-noise 0.1 --sampled-softmax 3072
EVERYDAY := $(CHINESE) manuals-zh interface-zh software-zh words-zh saved_models/phrases.tsv $(BATCHES) \
  --weight examples-zh=0.3 --weight articles-zh=0.3 --weight definitions-zh=0.1 --weight manuals-zh=0.2 \
  --weight software-zh=2 --weight words-zh=0.2 --weight saved_models/phrases.tsv=20 \
  --learning-rate 0.0006 --embedding-rate 0.3
STAGE_2 := $(EVERYDAY) --copying 0.25 --source-noise 0.15 --epochs 1
ZH_EN_3 := $(EVERYDAY) --copying 0.8 --source-noise 0.5 --steps 550 --seed 1
EN_ZH_3 := everyday-zh wikipedia-zh articles-zh software-zh saved_models/phrases.tsv $(BATCHES) \
  --weight everyday-zh=0.2 --weight wikipedia-zh=0.4 --weight articles-zh=0.1 --weight software-zh=0.5 \
  --weight saved_models/phrases.tsv=60 --copying 0.4 --source-noise 0.5 \
  --learning-rate 0.0004 --embedding-rate 0.5 --epochs 1
STAGE_4 := everyday-zh examples-zh articles-zh wikipedia-zh interface-zh software-zh words-zh cedict-zh \
  saved_models/phrases.tsv pairs $(BATCHES) \
  --weight everyday-zh=0.55 --weight examples-zh=0.06 --weight articles-zh=0.05 --weight wikipedia-zh=0.2 \
  --weight interface-zh=0.2 --weight software-zh=0.4 --weight words-zh=0.2 --weight cedict-zh=0.08 \
  --weight saved_models/phrases.tsv=10 --weight pairs=1.7 --weight pairs/labels.tsv=5 \
  --weight pairs/names.tsv=3 --weight pairs/things.tsv=3 \
  --mainland --swapping 0.18 --copying 0.22 --source-noise 0.25 --sampled-softmax 3072 \
  --learning-rate 0.001 --embedding-rate 0.5 --dropout-rate 0 --steps 900
STAGE_5 := everyday-zh articles-zh wikipedia-zh interface-zh software-zh saved_models/phrases.tsv pairs $(BATCHES) \
  --weight everyday-zh=0.08 --weight articles-zh=0.02 --weight wikipedia-zh=0.1 --weight interface-zh=0.2 \
  --weight software-zh=0.6 --weight saved_models/phrases.tsv=4 --weight pairs=0.12 \
  --weight pairs/interface.tsv=0.6 --weight pairs/labels.tsv=2 \
  --mainland --swapping 0.1 --copying 0.35 --source-noise 0.3 \
  --learning-rate 0.0004 --embedding-rate 0.5 --dropout-rate 0 --steps 170 --seed 1

reproduce-zh-en-1: .venv/.has-core
	$(BIN)/keras-transformer train $(STAGE_1) --reverse --embeddings $(ENCODER) --vocab-size 15000 \
	  --d-model 192 --dff 768 --num-layers 6 --num-decoder-layers 2 \
	  --learning-rate 0.005 --dropout-rate 0.05 --steps 11000 --out runs/zh-en-1

reproduce-zh-en: reproduce-zh-en-1
	$(BIN)/keras-transformer train $(STAGE_2) --reverse --init runs/zh-en-1 --out runs/zh-en-2
	$(BIN)/keras-transformer train $(ZH_EN_3) --reverse --init runs/zh-en-2 --out runs/zh-en-3
	$(BIN)/keras-transformer train $(STAGE_4) --reverse --init runs/zh-en-3 --out runs/zh-en-4
	$(BIN)/keras-transformer train $(STAGE_5) --reverse --init runs/zh-en-4 --out runs/zh-en-5
	test -d runs/zh-en/1 || $(BIN)/python -m benchmarks.average runs/zh-en-3 runs/zh-en-5 runs/zh-en
	$(BIN)/python -m benchmarks.real_text runs/zh-en

reproduce-en-zh: reproduce-zh-en-1
	$(BIN)/keras-transformer train $(STAGE_1) --init runs/zh-en-1 \
	  --learning-rate 0.004 --embedding-rate 0.25 --steps 6000 --out runs/en-zh-1
	$(BIN)/keras-transformer train $(STAGE_2) --init runs/en-zh-1 --out runs/en-zh-2
	$(BIN)/keras-transformer train $(EN_ZH_3) --init runs/en-zh-2 --out runs/en-zh-3
	$(BIN)/keras-transformer train $(STAGE_4) --init runs/en-zh-3 --out runs/en-zh-4
	$(BIN)/keras-transformer train $(STAGE_5) --init runs/en-zh-4 --out runs/en-zh-5
	test -d runs/en-zh/1 || $(BIN)/python -m benchmarks.average runs/en-zh-3 runs/en-zh-5 runs/en-zh
	$(BIN)/python -m benchmarks.real_text runs/en-zh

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
