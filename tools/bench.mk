# make bench            Graftsmith beside NNSmith, which it installs into .venv-nnsmith (with PyTorch: 5 GB)
# make bench-compiler   the share of a campaign's CPU time that is spent inside the compiler
# make bench-scaling    ten times the work, and two threads
# make bench-validity   the invalid ones among BENCH_TESTS tests
# docs/reference/performance.md gives the methods. Run one at a time, on an idle machine.

BENCH_TESTS ?= 100000
NNSMITH_VENV ?= $(VENV)-nnsmith
NNSMITH_READY := $(NNSMITH_VENV)/ready-$(firstword $(shell cat requirements.txt bench/requirements-nnsmith.txt | cksum))

.PHONY: bench bench-compiler bench-scaling bench-validity

$(NNSMITH_READY): | $(READY)
	@echo "setup: installing into $(NNSMITH_VENV): $$(tr '\n' ' ' <bench/requirements-nnsmith.txt)"
	@test -x $(NNSMITH_VENV)/bin/python || python3 -m venv $(NNSMITH_VENV)
	@$(NNSMITH_VENV)/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt \
	  -r bench/requirements-nnsmith.txt
	@touch $@

bench: $(BUILD)/graftsmith $(NNSMITH_READY)
	@$(PYTHON) bench/beside_nnsmith.py $< $(NNSMITH_VENV)/bin/python $(BENCH_SIZES)

bench-compiler: $(BUILD)/graftsmith
	@$(PYTHON) bench/compiler_share.py $<

bench-scaling: $(BUILD)/graftsmith
	@$(PYTHON) bench/scaling.py $<

bench-validity: $(BUILD)/graftsmith
	$< gen -n $(BENCH_TESTS) -o $(BUILD)/validity
	$(PYTHON) bench/examine.py $(BUILD)/validity
