# make install PREFIX=DIR    the program, the library and a Python environment for the default target
# make uninstall PREFIX=DIR
# make dist                  a source tarball of the latest commit

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define GS_VERSION "\(.*\)"/\1/p' base/version.h)
# Not $(abspath), which splits at spaces. The shell leaves a ~ after PREFIX= alone.
INSTALLED_AT = $(shell realpath -ms -- "$(subst ~/,$(HOME)/,$(PREFIX))")
DESTINATION = $(DESTDIR)$(INSTALLED_AT)

.PHONY: install install-program install-library install-python uninstall dist

install: install-program install-library install-python

# Linked again, so that it looks for Z3 only beside itself.
$(BUILD)/installed/graftsmith: $(call objects,$(CLI_SOURCES)) $(BUILD)/libgraftsmith.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -pthread -Wl,-rpath,'$$ORIGIN/../lib/graftsmith' -o $@ $^ $(LIBRARIES)

$(BUILD)/installed/manual.%: $(BUILD)/graftsmith tools/manual.py
	@mkdir -p $(@D)
	@$(PYTHON) tools/manual.py $* $< >$@

install-program: $(BUILD)/installed/graftsmith $(BUILD)/installed/manual.man $(BUILD)/installed/manual.bash
	install -D $< "$(DESTINATION)/bin/graftsmith"
	@install -D -m 644 $(BUILD)/installed/manual.man "$(DESTINATION)/share/man/man1/graftsmith.1"
	@install -D -m 644 $(BUILD)/installed/manual.bash "$(DESTINATION)/share/bash-completion/completions/graftsmith"
	@for z3 in $(VENV)/z3/lib/libz3.so.*; do \
	  install -D -m 644 -t "$(DESTINATION)/lib/graftsmith" $$z3 && \
	  ln -sf $${z3##*/} "$(DESTINATION)/lib/graftsmith/libz3.so" || exit; \
	done
	@for page in $(wildcard README.md CHANGELOG.md LICENSE docs/*.* docs/*/*.* examples/*.*); do \
	  install -D -m 644 $$page "$(DESTINATION)/share/doc/graftsmith/$$page" || exit; \
	done

install-library: $(BUILD)/libgraftsmith.a
	install -D -m 644 -t "$(DESTINATION)/lib" $<
	@install -D -m 644 -t "$(DESTINATION)/include/graftsmith" include/graftsmith.h
	@mkdir -p "$(DESTINATION)/lib/pkgconfig"
	@{ echo "prefix=$(INSTALLED_AT)" | sed 's/ /\\ /g'; sed 's/@VERSION@/$(VERSION)/; s|@GRAPHVIZ@|$(GRAPHVIZ)|' tools/graftsmith.pc.in; } \
	  >"$(DESTINATION)/lib/pkgconfig/graftsmith.pc"

install-python: | $(READY)
	@tools/setup.sh onnxruntime "$(DESTINATION)/lib/graftsmith/venv"

uninstall:
	cd "$(DESTINATION)" && rm -rf bin/graftsmith lib/graftsmith lib/libgraftsmith.a lib/pkgconfig/graftsmith.pc \
	  include/graftsmith share/doc/graftsmith share/man/man1/graftsmith.1 share/bash-completion/completions/graftsmith

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=graftsmith-$(VERSION)/ -o $(BUILD)/graftsmith-$(VERSION).tar.gz HEAD

# The example includes <graftsmith.h>, as a user's program does.
tidy/examples/%: PREPROCESS += -Iinclude
