# Cross-compiles for aarch64, and tests it under qemu-user. Debian's arm64
# libraries are unpacked below build/, so the system's packages stay as they are.
ARM := $(abspath $(BUILD))/arm
ARM_ROOT := $(ARM)/root
ARM_LIBRARIES := $(ARM_ROOT)/usr/lib/aarch64-linux-gnu
ARM_LIBRARY_PATH := $(ARM_LIBRARIES):$(ARM_LIBRARIES)/openblas-pthread:$(ARM_ROOT)/lib/aarch64-linux-gnu
# By default, the unit tests that run each kernel variant.
ARM_TESTS ?= $(basename $(notdir $(shell grep -l 'kernel/' tests/unit/*_test.c)))
ARM_RUN = env -u OPENBLAS_CORETYPE qemu-aarch64 -L $(ARM_ROOT) -E LD_LIBRARY_PATH=$(ARM_LIBRARY_PATH)
ARM_APT = apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
	-o Dir::State=$(ARM)/apt -o Dir::State::status=/dev/null -o Dir::Cache=$(ARM)/apt \
	-o Debug::NoLocking=1

$(ARM)/unpacked:
	@command -v aarch64-linux-gnu-gcc >/dev/null && command -v qemu-aarch64 >/dev/null || \
		$(call stop_for_packages,gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
	mkdir -p $(ARM)/apt/{lists,archives}/partial
	$(ARM_APT) update
	$(ARM_APT) install --download-only --no-install-recommends $(LIBRARY_PACKAGES) libcmocka-dev
	for package in $(ARM)/apt/archives/*.deb; do dpkg-deb -x $$package $(ARM_ROOT); done
	touch $@

.PHONY: test-arm
test-arm: $(ARM)/unpacked ## cross-compile for aarch64, check for NEON, and test under qemu-user
	PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM_LIBRARIES)/pkgconfig:$(ARM_LIBRARIES)/openblas-pthread/pkgconfig \
		$(MAKE) BUILD=$(ARM) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CPPFLAGS='-idirafter $(ARM_ROOT)/usr/include' \
		LDFLAGS='--sysroot=$(ARM_ROOT) -L$(ARM_LIBRARIES) -Wl,-rpath-link,$(ARM_LIBRARY_PATH)' \
		all $(ARM_TESTS:%=$(ARM)/tests/%) $(ARM)/tests/kernel_test
	@# Every kernel computes in floats but scan, which works on their bits.
	@for kernel in $(SIMD_SOURCES:%.simd.c=%); do \
		[[ $$kernel == */scan ]] && float= || float=f; \
		count=$$(aarch64-linux-gnu-objdump -d $(ARM)/obj/$$kernel.portable.o | \
			grep -cE '\s'$$float'(ml[as]|mul|add|sub)\s+v[0-9]+\.4s' || true); \
		echo "$$kernel: $$count NEON instructions of arithmetic"; \
		((count > 0)); \
	done
	@count=$$(aarch64-linux-gnu-objdump -d $(ARM)/obj/lib/kernel/gemm.portable.o | grep -c '\ssdot\s'); \
		echo "lib/kernel/gemm: $$count dot-product instructions"
	@for test in $(ARM_TESTS); do $(ARM_RUN) -cpu max $(ARM)/tests/$$test; done
	@# A Raspberry Pi 4's core has no dot product, and must not meet one.
	@$(ARM_RUN) -cpu cortex-a72 $(ARM)/tests/kernel_test
