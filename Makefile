PYTHON ?= python3
BIN := .venv/bin
HIGAN := $(BIN)/higan

.PHONY: demo test lint test-oldest test-newest lock bench reproduce

demo: .venv/.base
	$(HIGAN) demo -o demo --force

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The pictures, the frozen stegos and the server, from an installed wheel with no PyTorch: on the oldest
# libraries that the package admits, and on the newest that there are.
FLOORS = $(shell $(PYTHON) -c "import re, tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
	e = p['optional-dependencies']; \
	print(*(re.sub('>=([^,]*).*', r'==\1', d) for d in p['dependencies'] + e['heic'] + e['web']))")

test-oldest test-newest: test-%:
	$(PYTHON) -m venv --clear build/$*
	build/$*/bin/pip install --quiet '.[heic,web]' httpx hypothesis pytest pytest-xdist scikit-image \
		$(if $(filter oldest,$*),$(FLOORS))
	OMP_NUM_THREADS=1 build/$*/bin/pytest -n 2 tests/test_vectors.py tests/test_pictures_*.py tests/test_web_api.py

# Moves the development environment to the newest libraries.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev]'
	build/lock/bin/pip freeze --exclude higan | sed 's/+.*//' > constraints.txt

# make bench PHOTOS=folder. Stegano gets an environment of its own, since it holds Pillow back.
bench: .venv/.dev
	$(if $(PHOTOS),,$(error give a folder with two camera JPEGs: make bench PHOTOS=folder))
	$(PYTHON) -m venv build/stegano
	build/stegano/bin/pip install --quiet stegano
	$(BIN)/python benchmarks/speed.py "$(PHOTOS)" build/speed.csv --stegano build/stegano/bin/python $(FLAGS)
	$(BIN)/python benchmarks/speed_chart.py build/speed.csv build/speed.png

# make reproduce PHOTOS=folder [SETTING=full]. Run it again to resume.
SETTING ?= quick
RUNS ?= runs/$(SETTING)
TRAIN = $(HIGAN) train "$(PHOTOS)"

reproduce: .venv/.dev
	$(if $(PHOTOS),,$(error give a folder of photos: make reproduce PHOTOS=folder))
ifeq ($(SETTING),full)
	for hider in higan baluja duan hinet; do $(TRAIN) -o $(RUNS)/$$hider --network $$hider $(FLAGS) || exit; done
else
	$(TRAIN) -o $(RUNS)/higan-warm-up --recipe higan-cpu-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/higan --recipe higan-cpu --init $(RUNS)/higan-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/baluja --recipe baluja-cpu $(FLAGS)
	$(TRAIN) -o $(RUNS)/duan-warm-up --recipe duan-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/duan --recipe duan-cpu --init $(RUNS)/duan-warm-up $(FLAGS)
	$(TRAIN) -o $(RUNS)/hinet --recipe hinet-cpu $(FLAGS)
endif
	for detector in xunet srnet; do \
		$(TRAIN) -o $(RUNS)/$$detector --recipe $$detector$(if $(filter full,$(SETTING)),-paper) \
			--against $(RUNS)/baluja $(FLAGS) || exit; done
	$(HIGAN) evaluate "$(PHOTOS)" --model $(RUNS)/baluja --model $(RUNS)/duan --model $(RUNS)/higan \
		--model $(RUNS)/hinet --detector $(RUNS)/xunet --detector $(RUNS)/srnet --report $(RUNS)/report --force

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
