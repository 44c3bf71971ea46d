# The program through which tests/formulas reaches the evaluator.
$(BUILD)/tests/formulas/judge: $(BUILD)/objects/tests/formulas/judge.o $(BUILD)/libgraftsmith.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES)

cli-test: $(BUILD)/tests/formulas/judge
