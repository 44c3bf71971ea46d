# make bench-oracle OTHER=PATH   tests a CPU-second, beside those of another build of graftsmith
# make bench-false-alarms        a campaign on ONNX Runtime with its optimiser off on both sides

.PHONY: bench-oracle bench-false-alarms

bench-oracle: $(BUILD)/graftsmith
	@$(PYTHON) bench/oracle.py $< $(OTHER)

bench-false-alarms: $(BUILD)/graftsmith
	$< run --target bench/optimiser_off.py --python $(PYTHON) --search random -n 20000 -o $(BUILD)/false-alarms || [ $$? = 1 ]
