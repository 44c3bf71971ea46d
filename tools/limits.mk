# make bench-limits   the time and memory that files past each limit cost, beside ONNX's reader (docs/reference/limits.md)

.PHONY: bench-limits

bench-limits: $(BUILD)/graftsmith
	@PYTHONPATH=tests $(PYTHON) bench/limits.py $<
