# The linters. `make lint FILES="a.c b.h"` limits the C checks to those files.

FILES ?= $(call below,$(LIBRARY_FOLDERS) cli include tests bench examples,-name '*.[ch]')
TIDY_GOALS := $(addprefix tidy/,$(filter %.c,$(FILES)))
# Following calls deeply costs the analyzer seconds a file; `make lint ANALYZER=` lets it.
ANALYZER ?= -Xclang -analyzer-config -Xclang mode=shallow,max-nodes=20000

.PHONY: lint format linters $(TIDY_GOALS)

linters: $(READY)
	@tools/setup.sh lint $(VENV)

$(TIDY_GOALS): tidy/%: linters $(GENERATED_HEADERS)
	@clang-tidy --quiet $* -- $(PREPROCESS) $(ANALYZER) 2>/dev/null

lint: linters $(TIDY_GOALS)
	@clang-format --dry-run --Werror $(FILES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

format: linters
	@clang-format -i $(FILES)
	$(VENV)/bin/ruff format .
