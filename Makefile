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

# Both Chinese models have six stages: all the data; everyday text; copying and typos; two with
# back-translation and with units, times, amounts and names swapped in; and interface strings.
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
MIXED := $(CHINESE) bible-notes-zh manuals-zh interface-zh software-zh words-zh cedict-zh \
  saved_models/phrases.tsv pairs $(BATCHES) \
  --weight everyday-zh=2 --weight examples-zh=0.8 --weight articles-zh=0.6 --weight wikipedia-zh=2 \
  --weight definitions-zh=0.2 --weight bible-notes-zh=0.2 --weight manuals-zh=0.2 --weight software-zh=2 \
  --weight cedict-zh=0.5 --weight saved_models/phrases.tsv=20 --weight pairs=3 --weight pairs/labels.tsv=8 \
  --mainland --swapping 0.12 --copying 0.15 --source-noise 0.2 --sampled-softmax 3072 \
  --embedding-rate 0.5 --dropout-rate 0
STAGE_4 := $(MIXED) --weight pairs/contrasts.tsv=0 --learning-rate 0.002 --steps 4000
STAGE_5 := $(MIXED) --weight pairs/contrasts.tsv=12 --learning-rate 0.0015 --steps 4500 --seed 1
STAGE_6 := everyday-zh articles-zh wikipedia-zh interface-zh software-zh saved_models/phrases.tsv pairs $(BATCHES) \
  --weight everyday-zh=0.12 --weight articles-zh=0.02 --weight wikipedia-zh=0.1 --weight interface-zh=0.4 \
  --weight software-zh=0.8 --weight pairs=0.15 \
  --weight pairs/interface.tsv=0.8 --weight pairs/labels.tsv=2 --weight pairs/contrasts.tsv=2 \
  --mainland --swapping 0.1 --source-noise 0.3 --learning-rate 0.0003 --embedding-rate 0.5 --dropout-rate 0.05 --seed 2
TRAIN := $(BIN)/keras-transformer train

reproduce-chinese-1-to-3: .venv/.has-core
	$(TRAIN) $(STAGE_1) --reverse --embeddings $(ENCODER) --vocab-size 15000 \
	  --d-model 192 --dff 768 --num-layers 6 --num-decoder-layers 2 \
	  --learning-rate 0.005 --dropout-rate 0.05 --steps 11000 --out runs/zh-en-1
	$(TRAIN) $(STAGE_2) --reverse --init runs/zh-en-1 --out runs/zh-en-2
	$(TRAIN) $(ZH_EN_3) --reverse --init runs/zh-en-2 --out runs/zh-en-3
	$(TRAIN) $(STAGE_1) --init runs/zh-en-1 \
	  --learning-rate 0.004 --embedding-rate 0.25 --steps 6000 --out runs/en-zh-1
	$(TRAIN) $(STAGE_2) --init runs/en-zh-1 --out runs/en-zh-2
	$(TRAIN) $(EN_ZH_3) --init runs/en-zh-2 --out runs/en-zh-3

# What the model in runs/NAME back-translates, for the opposite direction to train on.
runs/by-%.tsv:
	$(BIN)/python -m benchmarks.back_translate runs/$* $@

reproduce-chinese: reproduce-chinese-1-to-3
	$(MAKE) runs/by-en-zh-3.tsv runs/by-zh-en-3.tsv
	$(TRAIN) runs/by-zh-en-3.tsv --weight runs/by-zh-en-3.tsv=2.5 $(STAGE_4) --init runs/en-zh-3 --out runs/en-zh-4
	$(TRAIN) runs/by-en-zh-3.tsv --weight runs/by-en-zh-3.tsv=1.5 $(STAGE_4) --reverse --init runs/zh-en-3 --out runs/zh-en-4
	$(MAKE) runs/by-en-zh-4.tsv runs/by-zh-en-4.tsv
	$(TRAIN) runs/by-zh-en-4.tsv --weight runs/by-zh-en-4.tsv=2.5 $(STAGE_5) --init runs/en-zh-4 --out runs/en-zh-5
	$(TRAIN) runs/by-en-zh-4.tsv --weight runs/by-en-zh-4.tsv=2 $(STAGE_5) --reverse --init runs/zh-en-4 --out runs/zh-en-5

reproduce-en-zh: reproduce-chinese
	$(TRAIN) runs/by-zh-en-4.tsv --weight runs/by-zh-en-4.tsv=0.2 $(STAGE_6) \
	  --weight saved_models/phrases.tsv=20 --copying 0.5 --steps 320 --init runs/en-zh-5 --out runs/en-zh
	$(BIN)/python -m benchmarks.real_text runs/en-zh

reproduce-zh-en: reproduce-chinese
	$(TRAIN) runs/by-en-zh-4.tsv --weight runs/by-en-zh-4.tsv=0.2 $(STAGE_6) \
	  --weight saved_models/phrases.tsv=4 --copying 0.35 --steps 280 --reverse --init runs/zh-en-5 --out runs/zh-en
	$(BIN)/python -m benchmarks.real_text runs/zh-en

reproduce-multi30k-en-de: .venv/.has-core
	$(TRAIN) multi30k-tok --epochs 24 --out runs/multi30k-en-de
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
