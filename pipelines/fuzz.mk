# libFuzzer on each reader, under ASan and UBSan. What they learn stays in build/fuzz/corpus, and an
# input that fails is left in build/fuzz/work/TARGET.
FUZZ := $(abspath $(BUILD))/fuzz
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# No input as small as the seeds may take long, or make a reader reserve much.
FUZZ_LIMITS := -timeout=20 -malloc_limit_mb=300

$(BUILD)/%-fuzzer: $(BUILD)/obj/tests/fuzz/%.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@
.SECONDARY: $(FUZZ_TARGETS:%=$(BUILD)/obj/tests/fuzz/%.o)

.PHONY: fuzz fuzzers $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%) ## fuzz every reader; fuzz-NAME does one [FUZZ_SECONDS=600 each]

fuzzers:
	@command -v $(FUZZ_CC) >/dev/null || $(call stop_for_packages,clang libclang-rt-dev)
	$(MAKE) BUILD=$(FUZZ) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_TARGETS:%=$(FUZZ)/%-fuzzer)

$(FUZZ)/seeds/made: tests/fuzz/seeds.sh $(FILTERS)
	PATH=$(call quote,$(abspath $(BIN))):$$PATH $< $(@D)
	@touch $@

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers $(FUZZ)/seeds/made
	@mkdir -p $(FUZZ)/{corpus,work}/$*
	cd $(FUZZ)/work/$* && $(FUZZ)/$*-fuzzer $(FUZZ_LIMITS) -max_total_time=$(FUZZ_SECONDS) \
		-verbosity=0 -print_final_stats=1 -close_fd_mask=2 $(FUZZ)/corpus/$* $(FUZZ)/seeds/$*
