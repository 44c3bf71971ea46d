# make wheel          a Python wheel that holds the program and its libraries, in build/dist
# make test-wheel     builds a wheel from the latest commit, installs it in a new environment, and uses it there
# make bench-python   what the Python package adds to the program's own time

.PHONY: wheel test-wheel bench-python

wheel: | $(READY)
	$(PYTHON) -m pip wheel --no-deps --config-settings build-dir=$(BUILD)/wheel --wheel-dir $(BUILD)/dist .

test-wheel: | $(READY)
	$(PYTHON) -m pytest -q -rs tests/package/wheel_checks.py

bench-python: $(BUILD)/graftsmith
	@PYTHONPATH=python $(PYTHON) bench/python_api.py $<
