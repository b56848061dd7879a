# This runs on the build machine, and what it writes is the same for every target. protoc does the
# same through protobuf-c's plugin, and from protobuf-c 1.5.1 protoc-c warns that it is deprecated.
PROTOC_C ?= $(if $(shell command -v protoc),protoc,protoc-c)
PPROF := $(BUILD)/gen/import/pprof.pb-c
GENERATED += $(PPROF).h

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: include/%.proto
	@mkdir -p $(BUILD)/gen
	$(PROTOC_C) --proto_path=include --c_out=$(BUILD)/gen $<

$(PPROF).o: $(PPROF).c $(BUILD)/settings/compile
	$(COMPILE) -c $< -o $@

$(BUILD)/lib.a: $(PPROF).o
