# make fuzz    runs libFuzzer on both readers, under ASan and UBSan; `fuzz-text` and `fuzz-protobuf` run one.
# It needs clang with libFuzzer. The inputs that it gathers, and any that fail, stay in build/fuzz.

FUZZ_SECONDS ?= 600
FUZZ := build/fuzz

.PHONY: fuzz fuzz-text fuzz-protobuf fuzzers

fuzz: fuzz-text fuzz-protobuf

# base/arena.c looks for gcc's macro.
fuzzers: | $(READY)
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=clang SANITIZE=1 WARNINGS= CPPFLAGS=-D__SANITIZE_ADDRESS__ \
	  CFLAGS='-g -fsanitize=fuzzer-no-link' $(FUZZ)/fuzz_text $(FUZZ)/fuzz_protobuf

$(BUILD)/fuzz_%: $(call objects,tests/fuzz/fuzz_%.c $(filter base/% ir/% frontend/%,$(LIBRARY_SOURCES))) $(GENERATED_OBJECTS)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ -lprotobuf-c -ljansson -lm

fuzz-text: FUZZ_SEEDS = tests/data/syntax corpus patterns symexec/rules
fuzz-protobuf: FUZZ_SEEDS = $(wildcard $(addprefix $(VENV)/onnx/backend/test/data/, \
  simple node/test_if* node/test_loop* node/test_cast_* node/test_optional* node/test_constant*))

fuzz-text fuzz-protobuf: fuzz-%: fuzzers
	@mkdir -p $(FUZZ)/$*
	@$(FUZZ)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 -rss_limit_mb=1024 \
	  -artifact_prefix=$(FUZZ)/$*- $(FUZZ)/$* $(FUZZ_SEEDS)
