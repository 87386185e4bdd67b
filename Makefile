# Builds the filters into build/bin. `make help` lists the other targets.
VERSION := 0.1.0
ROOT := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
INCLUDE_ROOT := $(ROOT)
FIRST_MAKEFILE := $(firstword $(MAKEFILE_LIST))
BUILD ?= build
BIN := $(BUILD)/bin

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SUFFIXES:
.DEFAULT_GOAL := all

# Libraries. Every link names them all, and the linker keeps those that are used.
TARGET := $(shell $(CC) -dumpmachine)
PKG_CONFIG ?= pkg-config
MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
BLAS_MODULE := $(shell $(PKG_CONFIG) --exists openblas 2>/dev/null && echo openblas)
BLAS_FLAGS ?= $(if $(BLAS_MODULE),,$(addprefix -isystem ,$(wildcard /usr/include/openblas)))
BLAS_LIBRARY ?= $(if $(BLAS_MODULE),,-lopenblas)
MODULES := sndfile soxr kissfft-float $(MSGPACK) jansson zlib libxxhash libutf8proc \
	libprotobuf-c $(BLAS_MODULE)
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null)) \
	$(BLAS_FLAGS)
LIBRARIES := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) $(BLAS_LIBRARY) -lcsv -lm

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -DSEDPIPE_VERSION='"$(VERSION)"' -Ilib $(LIBRARY_FLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -pthread -fno-math-errno $(CPPFLAGS) $(CFLAGS) -MMD -MP
AS_NEEDED := $(if $(findstring darwin,$(TARGET)),-dead_strip_dylibs,--as-needed)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,$(AS_NEEDED)

# Each lib/kernel/*.simd.c is compiled once per instruction set; see lib/kernel/variant.h.
VARIANTS := portable $(if $(findstring x86_64,$(TARGET)),avx2 avx512)
FLAGS_avx2 := -mavx2 -mfma
FLAGS_avx512 := $(FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512bf16

SIMD_SOURCES := $(wildcard lib/kernel/*.simd.c)
LIB_SOURCES := $(filter-out $(SIMD_SOURCES),$(wildcard lib/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o) \
	$(foreach variant,$(VARIANTS),$(SIMD_SOURCES:%.simd.c=$(BUILD)/obj/%.$(variant).o))
# Nothing need call into this one for it to act, so every program links it by name.
PROCESS := $(BUILD)/obj/lib/cli/process.o
ARCHIVE := $(BUILD)/libsedpipe.a
FILTERS := $(patsubst filters/%.c,$(BIN)/%,$(wildcard filters/*.c))

.PHONY: all clean
all: $(FILTERS) ## build the filters into build/bin

clean: ## remove build/
	@[[ ! -e $(BUILD) || $(BUILD) == build || -d $(BUILD)/found && ! -e $(BUILD)/Makefile ]] || \
		{ echo '$(BUILD) is not a build folder' >&2; exit 1; }
	rm -rf $(BUILD)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

define VARIANT_RULE
$(BUILD)/obj/%.$(1).o: %.simd.c
	@mkdir -p $$(@D)
	$$(COMPILE) -DVARIANT=$(1) $$(FLAGS_$(1)) -ffp-contract=fast -c $$< -o $$@
endef
$(foreach variant,$(VARIANTS),$(eval $(call VARIANT_RULE,$(variant))))

$(ARCHIVE): $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(FILTERS): $(BIN)/%: $(BUILD)/obj/filters/%.o $(PROCESS) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARIES) -o $@

# Tests. Those that need the reference data find it through SEDPIPE_SHARED, or say that they skip.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o \
		$(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o) $(PROCESS) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARIES) -lcmocka -o $@

.PHONY: test test-unit test-cli test-programs
test: test-unit test-cli ## run the unit and command-line tests

test-programs: $(FILTERS) $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test; done

test-cli: $(FILTERS)
	SEDPIPE_BIN='$(abspath $(BIN))' bats --jobs $$(getconf _NPROCESSORS_ONLN) \
		--no-parallelize-within-files $(BATS_OPTIONS) tests/cli

# The tests that run the most threads at once, for a build with -fsanitize=thread.
THREAD_TESTS := (any|on) -j|threads|only on the seed|endless source|that stalls|validation scores
# Older runtimes fail under the address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

THREAD_BUILD = BUILD=$(BUILD)/threads WERROR= CFLAGS='-O1 -g1 -fsanitize=thread'

.PHONY: thread-programs test-threads
thread-programs:
	$(MAKE) all $(THREAD_BUILD)

test-threads: ## run the tests of threaded code under ThreadSanitizer
	TSAN_OPTIONS=halt_on_error=1 $(FIXED_ADDRESSES) $(MAKE) test-cli $(THREAD_BUILD) \
		BATS_OPTIONS="--filter '$(THREAD_TESTS)'"

# Lint. clang-tidy leaves a stamp per file, so that it runs under -j and only on what changed.
C_FILES := $(wildcard filters/*.c lib/*/*.[ch] tests/*/*.[ch])
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: % $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -DVARIANT=portable 2>&1 | sed '/ generated\.$$/d'
	@touch $@

.PHONY: lint format
lint: $(TIDY_STAMPS) ## run the linters and type checks
	clang-format --dry-run --Werror $(C_FILES)
	tests/layers.sh
	shellcheck -x .ci/run $(wildcard tests/*.sh tests/*/*.sh tests/cli/*.ba* pipelines/*.sh pipelines/*/*.sh pipelines/*.bash)
	mandoc -Tlint -Wwarning man/*.[157]
	ruff check tests
	ruff format --check tests
	mypy --strict --ignore-missing-imports --follow-imports=skip --cache-dir=$(BUILD)/mypy \
		$(filter-out tests/peers/test_%,$(wildcard tests/peers/*.py))

format:
	clang-format -i $(C_FILES)

include $(wildcard pipelines/*.mk)
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
