# Every source file is found by its folder, so adding one needs no change here.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := libdw libelf libtraceevent libzstd jansson zlib liblzma libprotobuf-c
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
ALL_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -I. -I$(BUILD)/gen $(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS := $(WARNINGS) -pthread $(CFLAGS)
# The archives and --as-needed leave each program with only what it uses.
LIBRARIES := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lpfm -lm $(LDLIBS)

sources_in = $(sort $(wildcard $(1)/*.c $(1)/*/*.c))
objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c,$(call sources_in,$(1))))

TOOLS := $(patsubst %/main.c,%,$(wildcard record/main.c report/main.c collapse/main.c))
PROGRAMS := $(TOOLS:%=$(BUILD)/bin/flamerec-%)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%,$(wildcard tests/unit/*_test.c))

.PHONY: all unit-tests clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(BUILD)/lib.a
unit-tests: $(UNIT_TESTS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.a: $$(call objects_in,$$*)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/flamerec-%: $(BUILD)/obj/%/main.o $(BUILD)/%.a $(BUILD)/lib.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# A test named record_*, report_* or collapse_* also links that program's code.
tool_archive = $(patsubst %,$(BUILD)/%.a,$(filter record report collapse,$(firstword $(subst _, ,$(1)))))
$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/tests/support.a \
		$$(call tool_archive,$$*) $(BUILD)/lib.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

clean:
	rm -rf $(BUILD)

-include $(wildcard report/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
