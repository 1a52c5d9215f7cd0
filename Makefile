PYTHON ?= python3
BIN := .venv/bin
HIGAN := $(BIN)/higan

.PHONY: demo test lint test-oldest bench reproduce

demo: .venv/.base
	$(HIGAN) demo -o demo --force

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The frozen stegos, from an installed wheel with no PyTorch and the oldest libraries that it admits.
test-oldest:
	$(PYTHON) -m venv --clear build/oldest
	build/oldest/bin/pip install --quiet . pytest $$($(PYTHON) -c "import tomllib; \
		print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'])" | sed 's/>=/==/g')
	OMP_NUM_THREADS=1 build/oldest/bin/pytest --noconftest tests/test_vectors.py

# make bench PHOTOS=folder. Stegano gets an environment of its own, since it holds Pillow back.
bench: .venv/.dev
	$(if $(PHOTOS),,$(error give a folder with two camera JPEGs: make bench PHOTOS=folder))
	$(PYTHON) -m venv build/stegano
	build/stegano/bin/pip install --quiet stegano
	$(BIN)/python benchmarks/speed.py "$(PHOTOS)" --stegano build/stegano/bin/python $(FLAGS)

# make reproduce PHOTOS=folder [SETTING=full]. Run it again to resume.
SETTING ?= quick
RUNS ?= runs/$(SETTING)
TRAIN = $(HIGAN) train "$(PHOTOS)"

reproduce: .venv/.dev
	$(if $(PHOTOS),,$(error give a folder of photos: make reproduce PHOTOS=folder))
ifeq ($(SETTING),full)
	for hider in higan baluja duan; do $(TRAIN) -o $(RUNS)/$$hider --network $$hider $(FLAGS) || exit; done
else
	$(TRAIN) -o $(RUNS)/higan-warm-up --recipe higan-cpu-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/higan --recipe higan-cpu --init $(RUNS)/higan-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/baluja --recipe baluja-cpu $(FLAGS)
	$(TRAIN) -o $(RUNS)/duan-warm-up --recipe duan-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/duan --recipe duan-cpu --init $(RUNS)/duan-warm-up $(FLAGS)
endif
	for detector in xunet srnet; do \
		$(TRAIN) -o $(RUNS)/$$detector --recipe $$detector$(if $(filter full,$(SETTING)),-paper) \
			--against $(RUNS)/baluja $(FLAGS) || exit; done
	$(HIGAN) evaluate "$(PHOTOS)" --model $(RUNS)/baluja --model $(RUNS)/duan --model $(RUNS)/higan \
		--detector $(RUNS)/xunet --detector $(RUNS)/srnet --report $(RUNS)/report --force

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@
