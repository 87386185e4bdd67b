# The C code for ONNX's messages, which protoc-c writes from the system's onnx.proto.
ONNX_PROTO ?= /usr/include/onnx/onnx.proto
GENERATED := $(BUILD)/generated
SOURCE_FLAGS += -isystem $(GENERATED)

$(GENERATED)/onnx.pb-c.h:
	@command -v protoc-c >/dev/null || $(call stop_for_packages,protobuf-c-compiler)
	@[[ -f $(ONNX_PROTO) ]] || $(call stop_for_packages,libonnx-dev)
	@mkdir -p $(@D)
	protoc-c --c_out=$(@D) --proto_path=$(dir $(ONNX_PROTO)) $(ONNX_PROTO)

$(GENERATED)/onnx.pb-c.o: $(GENERATED)/onnx.pb-c.h | $(BUILD)/found/libraries
	$(COMPILE) -c $(@:.o=.c) -o $@

$(ARCHIVE): $(GENERATED)/onnx.pb-c.o

ONNX_SOURCES := $(wildcard lib/import/onnx*.c)
$(ONNX_SOURCES:%.c=$(BUILD)/obj/%.o) $(ONNX_SOURCES:%=$(BUILD)/tidy/%.ok): | $(GENERATED)/onnx.pb-c.h
