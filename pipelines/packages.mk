# The Debian packages that the project needs, and the check that names a missing one.
# Each library is PKG_CONFIG_MODULE:PACKAGE; libcsv has no module, and OpenBLAS not everywhere.
LIBRARY_TABLE := sndfile:libsndfile1-dev soxr:libsoxr-dev kissfft-float:libkissfft-dev \
	$(MSGPACK):libmsgpack-dev jansson:libjansson-dev zlib:zlib1g-dev libxxhash:libxxhash-dev \
	libutf8proc:libutf8proc-dev libprotobuf-c:libprotobuf-c-dev
LIBRARY_PACKAGES := $(filter %-dev,$(subst :, ,$(LIBRARY_TABLE))) libcsv-dev libopenblas-dev
BUILD_PACKAGES := gcc make pkg-config sound-theme-freedesktop protobuf-c-compiler libonnx-dev \
	curl ca-certificates $(LIBRARY_PACKAGES)
TEST_PACKAGES := libcmocka-dev bats sox ffmpeg librsvg2-bin mandoc man-db \
	parallel chromium jq procps mosquitto mosquitto-clients systemd
LINT_PACKAGES := clang-format clang-tidy shellcheck
BENCH_PACKAGES := python3-venv time

APT_INSTALL = apt-get update -qq && \
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(APT_OPTIONS)

.PHONY: deps deps-test
deps: ## as root, install the Debian packages that the build needs
	$(APT_INSTALL) $(BUILD_PACKAGES)

deps-test: ## the same, with those for make test, lint and bench
	$(APT_INSTALL) $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES) $(BENCH_PACKAGES)

HASH := \#
has_header = $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1
has_blas = printf '%s\n' '$(HASH)include <cblas.h>' 'int main(void) { return openblas_get_parallel(); }' | \
	$(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(LDFLAGS) -x c - $(if $(BLAS_MODULE),-fsyntax-only,$(BLAS_LIBRARY) -o $@.out) 2>/dev/null
# Both know AVX-512 BF16 from these versions on.
has_compiler = printf '%s\n' '$(HASH)if __clang_major__ < 9 && __GNUC__ < 10' '$(HASH)error' '$(HASH)endif' | \
	$(CC) -E -x c - >/dev/null 2>&1
stop_for_version = { echo "sedpipe needs $(1) or later" >&2; exit 1; }
stop_for_packages = { echo "missing packages; on Debian: apt-get install" $(1) >&2; exit 1; }

$(BUILD)/found/libraries:
	@command -v $(firstword $(CC)) >/dev/null || $(call stop_for_packages,$(BUILD_PACKAGES))
	@$(has_compiler) || $(call stop_for_version,gcc 10 or clang 9)
	@mkdir -p $(@D)
	@missing=$$(command -v $(firstword $(PKG_CONFIG)) >/dev/null || echo pkg-config; \
		for library in $(LIBRARY_TABLE); do \
			$(PKG_CONFIG) --exists $${library%:*} 2>/dev/null || echo $${library#*:}; \
		done; \
		$(call has_header,csv.h) || echo libcsv-dev; \
		$(has_blas) || echo libopenblas-dev); \
	[[ -z $$missing ]] || $(call stop_for_packages,$$missing)
	@$(PKG_CONFIG) --atleast-version=1.1.0 sndfile || $(call stop_for_version,libsndfile 1.1.0)
	@touch $@

$(BUILD)/found/cmocka:
	@$(call has_header,cmocka.h) || $(call stop_for_packages,libcmocka-dev)
	@mkdir -p $(@D) && touch $@

$(LIB_OBJECTS) $(FILTERS:$(BIN)/%=$(BUILD)/obj/filters/%.o): | $(BUILD)/found/libraries
$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/*.c)): | $(BUILD)/found/libraries \
	$(BUILD)/found/cmocka
