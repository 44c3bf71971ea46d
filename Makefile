# make          build build/graftsmith and build/libgraftsmith.a
# make run      run a short campaign on ONNX Runtime, in build/first-campaign
# make test     run the tests; with SANITIZE=1, under ASan and UBSan
# make targets  install TVM, PyTorch, IREE and Dask, whose tests are skipped otherwise; `make target-tvm` installs one
# make lint     clang-format, clang-tidy, ruff and mypy; `make format` rewrites the files
# Each installs what it lacks first: see tools/setup.sh.

VENV ?= .venv
PYTHON := $(VENV)/bin/python
BUILD ?= $(if $(SANITIZE),build/sanitize,build)
GENERATED := $(BUILD)/generated
ifeq ($(filter -j%,$(MAKEFLAGS)),)
MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif
MAKEFLAGS += --no-builtin-rules

CFLAGS ?= -O2 -g
SANITIZERS := $(if $(SANITIZE),-O1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
PREPROCESS := -std=c11 -D_GNU_SOURCE -I. -isystem $(GENERATED) -isystem $(VENV)/z3/include
WARNINGS := -Wall -Wextra -Wshadow=local -Wstrict-prototypes -Wformat=2 -Wno-missing-field-initializers $(if $(CI),-Werror)
COMPILE = $(CC) $(PREPROCESS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) -pthread -ffp-contract=off -MD -MP
# Graphviz keeps its layouts in a folder that the loader does not search.
GRAPHVIZ_PLUGINS = $(shell pkg-config --variable=libdir libgvc)/graphviz
GRAPHVIZ = -L$(GRAPHVIZ_PLUGINS) -Wl,-rpath,$(GRAPHVIZ_PLUGINS) -lgvplugin_dot_layout -lgvc -lcgraph
LIBRARIES = -L$(VENV)/z3/lib -lz3 -lprotobuf-c -ljansson -lsqlite3 -lxgboost -lgmp $(GRAPHVIZ) -ldl -lm
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -pthread -Wl,-rpath,'$$ORIGIN/../lib/graftsmith:$(abspath $(VENV))/z3/lib'

below = $(sort $(shell find $(1) -type f \( $(2) \) 2>/dev/null))
LIBRARY_FOLDERS := base ir frontend smt symexec verify synth worker triage search jobs api
LIBRARY_SOURCES := $(call below,$(LIBRARY_FOLDERS),-name '*.c')
CLI_SOURCES := $(call below,cli,-name '*.c')
BUILTIN_FILES := $(call below,symexec/rules patterns corpus python,-name '*.gs' -o -name '*.py' -o -name '*.tsv')
COMMANDS := $(patsubst cli/cmd_%.c,%,$(filter cli/cmd_%.c,$(CLI_SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT := $(filter-out tests/unit/test_%.c,$(wildcard tests/unit/*.c))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

GRAMMARS := $(patsubst frontend/text/%.y,%,$(wildcard frontend/text/*.y))
SCANNERS := $(patsubst frontend/text/%.l,%,$(wildcard frontend/text/*.l))
GENERATED_UNITS := onnx-ml.pb-c $(GRAMMARS) $(SCANNERS)
GENERATED_HEADERS := $(GENERATED_UNITS:%=$(GENERATED)/%.h) $(GENERATED)/commands.h
GENERATED_OBJECTS := $(GENERATED_UNITS:%=$(GENERATED)/%.o) $(GENERATED)/builtin.o

# The stamp's name changes with what is to be installed.
READY := $(VENV)/ready-$(firstword $(shell cat requirements.txt tools/setup.sh | cksum))

.PHONY: all run test unit-test cli-test clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/graftsmith $(BUILD)/libgraftsmith.a

$(READY):
	@tools/setup.sh build $(VENV)
	@touch $@

$(BUILD)/graftsmith: $(call objects,$(CLI_SOURCES)) $(BUILD)/libgraftsmith.a
	@echo "link $@"
	@$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/libgraftsmith.a: $(call objects,$(LIBRARY_SOURCES)) $(GENERATED_OBJECTS) $(GENERATED)/file-list
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/objects/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(GENERATED)/%.o: $(GENERATED)/%.c | $(GENERATED_HEADERS)
	@$(COMPILE) -c -o $@ $<

$(GENERATED)/%.c $(GENERATED)/%.h: frontend/text/%.y | $(READY)
	@mkdir -p $(@D)
	bison -Wall -Werror --header=$(GENERATED)/$*.h -o $(GENERATED)/$*.c $<

$(GENERATED)/%.c $(GENERATED)/%.h: frontend/text/%.l | $(READY)
	@mkdir -p $(@D)
	flex --header-file=$(GENERATED)/$*.h -o $(GENERATED)/$*.c $<

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: | $(READY)
	@mkdir -p $(@D)
	protoc-c --proto_path=$(VENV)/onnx --c_out=$(GENERATED) $*.proto

# Rewritten only when its text changes, so that adding or removing a file rebuilds what lists it.
update = mkdir -p $(@D); printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) >$@
$(GENERATED)/file-list: FORCE
	@$(call update,$(BUILTIN_FILES) $(LIBRARY_SOURCES))
$(GENERATED)/commands.h: FORCE
	@$(call update,$(foreach name,$(COMMANDS),'COMMAND($(name))'))

$(GENERATED)/builtin.c: tools/embed.py $(BUILTIN_FILES) $(GENERATED)/file-list | $(READY)
	@$(PYTHON) tools/embed.py $(BUILTIN_FILES) >$@

run: $(BUILD)/graftsmith target-onnxruntime
	@# Exit status 1 only says that the campaign found something.
	$(BUILD)/graftsmith run --target onnxruntime -n 400 -o $(BUILD)/first-campaign || test $$? = 1

$(BUILD)/tests/unit/%: $(BUILD)/objects/tests/unit/%.o $(call objects,$(TEST_SUPPORT)) $(BUILD)/libgraftsmith.a
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) -lcmocka

test: unit-test cli-test

unit-test: $(UNIT_TESTS)
	@status=0; for test in $^; do GRAFTSMITH_PYTHON=$(abspath $(PYTHON)) $$test || status=1; done; exit $$status

# The time of tests/targets goes to the compilers, so the sanitized run leaves them out.
cli-test: $(BUILD)/graftsmith | unit-test
	@tools/setup.sh test $(VENV)
	GRAFTSMITH=$(abspath $<) GRAFTSMITH_PYTHON=$(abspath $(PYTHON)) $(PYTHON) -m pytest -q -rs -n auto --dist loadfile \
	  $(if $(SANITIZE),--ignore tests/targets) tests

clean:
	rm -rf build

include $(wildcard tools/*.mk)
-include $(call below,$(BUILD)/objects $(GENERATED),-name '*.d')
