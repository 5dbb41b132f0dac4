# A front for CMake. docs/install.md describes the targets and variables.
BUILD ?= build
DIST ?= dist
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CUDA ?= ON

VENV := $(BUILD)/venv
PYTHON ?= $(if $(wildcard $(CONDA_PREFIX)/include/matio.h),python3,$(VENV)/bin/python)
PEERS := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/ready)
OPTIONS = -DDK_CUDA=$(CUDA) $(if $(CUDA_ARCHS),'-DCMAKE_CUDA_ARCHITECTURES=$(CUDA_ARCHS)') \
	$(CMAKE_FLAGS)
CONFIGURE := cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(OPTIONS)
COMPILE := cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test bench lint wheel install clean programs packages

all:
	@tools/install-packages --check build
	$(CONFIGURE) --log-level=WARNING
	+$(COMPILE) --target driftkick_command

demo:
	@tools/install-packages build
	@$(MAKE) all
	$(BUILD)/driftkick track examples/ring.json --bunch 10000 --turns 200 \
	  --sigma x=2.2e-4,px=2.2e-5,y=1e-5,py=2.5e-6,zeta=4e-3,delta=1e-3 --mean x=5e-3 \
	  -o $(BUILD)/demo.h5 --moments $(BUILD)/demo-moments.csv
	@echo "Wrote $(BUILD)/demo.h5 (the final bunch) and $(BUILD)/demo-moments.csv (turn by turn)."

packages:
	@tools/install-packages build test

$(VENV)/ready: tests/requirements.txt | packages
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@

programs: packages $(PEERS)
	$(CONFIGURE) -DDK_TESTS=ON -DDK_PYTHON=ON --log-level=WARNING \
	  -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	+$(COMPILE)

test: programs
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)
	DRIFTKICK_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses $(JOBS) $(PYTEST_FLAGS)

bench: programs
	$(PYTHON) bench/track.py --build $(BUILD) $(BENCH_FLAGS)
	$(PYTHON) bench/python_calls.py --build $(BUILD)
	$(PYTHON) bench/drop_in.py --build $(BUILD)
ifneq ($(DRIFTKICK_DATA),)
	$(PYTHON) bench/optics.py --build $(BUILD)
	$(PYTHON) bench/transport.py --build $(BUILD)
	$(PYTHON) bench/proton_rings.py --build $(BUILD) --prepared $(BUILD)/rings
endif

lint: programs
	@tools/install-packages lint
	tools/lint $(BUILD) $(PYTHON)

# Code for a generation of cards also serves its later members: 70 for Turing, 80 for Ada.
wheel: CUDA_ARCHS ?= 70-real;80-real;90-real;100-real;120
wheel:
	@tools/install-packages wheel
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/wheel/build $(BUILD)/wheel $(DIST) $(OPTIONS)

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD)
