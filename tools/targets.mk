# make target-NAME                       installs tools/requirements/NAME.txt, a compiler or dask, into .venv-NAME
# make install-target-NAME PREFIX=DIR    the same for an installed program

ON_DEMAND := $(basename $(notdir $(wildcard tools/requirements/*.txt)))

.PHONY: targets $(ON_DEMAND:%=target-%) $(ON_DEMAND:%=install-target-%)

targets: $(ON_DEMAND:%=target-%)

$(ON_DEMAND:%=target-%): target-%: | $(READY)
	@tools/setup.sh $* $(VENV)-$*

$(ON_DEMAND:%=install-target-%): install-target-%: | $(READY)
	@tools/setup.sh $* "$(DESTINATION)/lib/graftsmith/venv-$*"
