# The Makefile of an installed sedpipe, for running its pipelines in any folder:
#
#     make -f /usr/share/sedpipe/Makefile detect IN=recordings OUT=results

# Make lists the files that it has read with blanks between them, and this one's path may hold
# blanks too. It is the shortest end of the list that lies beside the pipelines.
define FIND_ROOT
list='$(subst ','\'',$(MAKEFILE_LIST))'; path=$$list; root=$$(dirname -- "$$path"); \
while [ "$$path" != "$${path#* }" ]; do \
	path=$${path#* }; folder=$$(dirname -- "$$path"); \
	if [ -f "$$path" ] && [ -f "$$folder/pipelines/launch.mk" ]; then root=$$folder; fi; \
done; printf %s "$$root"
endef
ROOT := $(shell $(FIND_ROOT))
BIN := $(shell cd '$(subst ','\'',$(ROOT))/../../bin' 2>/dev/null && pwd)
FIRST_MAKEFILE := $(if $(shell test -f '$(subst ','\'',$(firstword $(MAKEFILE_LIST)))' && echo yes),$(firstword \
	$(MAKEFILE_LIST)),$(ROOT)/Makefile)
BUILD ?= build
FILTERS :=

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SUFFIXES:
.DEFAULT_GOAL := help

# ROOT as `include` takes it.
INCLUDE_ROOT := $(subst $() ,\ ,$(ROOT))
include $(INCLUDE_ROOT)/pipelines/*.mk
