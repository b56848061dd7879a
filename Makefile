# Targets: all, static, install, uninstall, deb, dist, test, test-guest, lint, clean.
# Every source file is found by its folder, so adding one needs no change here.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

# Searching the built-in rules takes most of the time of a build that has nothing to do.
MAKEFLAGS += --no-builtin-rules

PACKAGES := libdw libelf libtraceevent libzstd jansson zlib liblzma libprotobuf-c
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES) capstone))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --silence-errors $(if $(STATIC),--static) --libs $(PACKAGES))
ALL_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -I. -I$(BUILD)/gen $(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS := $(WARNINGS) $(if $(WERROR),-Werror) -pthread $(CFLAGS)
# What some releases' static libraries lack. It goes last, so that it only fills in for them.
STATIC_EXTRAS := $(if $(STATIC),$(BUILD)/scripts/static.a)
# A dynamic flamerec-report loads Capstone when it needs it, and refers to it only weakly.
CAPSTONE_LIBS = $(if $(STATIC),-u cs_open $(shell $(PKG_CONFIG) --static --libs capstone))
# The archives and --as-needed leave each program with only what it uses.
LIBRARIES := -Wl,--as-needed $(PACKAGE_LIBS) -liberty -lpfm -lm $(LDLIBS)

COMPILE = $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS)
LINK = $(CC) $(ALL_CFLAGS) $(if $(STATIC),-static) $(LDFLAGS)

sources_in = $(sort $(wildcard $(1)/*.c $(1)/*/*.c $(1)/*/*/*.c))
# OMIT names folders to leave out, for a build of one program that does not link them.
objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c $(addsuffix /%,$(OMIT)),$(call sources_in,$(1))))

TOOLS := $(patsubst %/main.c,%,$(wildcard record/main.c report/main.c collapse/main.c))
PROGRAM_NAMES := flamerec $(TOOLS:%=flamerec-%)
# Static programs share the objects of the ordinary ones.
PROGRAM_DIR := $(BUILD)/$(if $(STATIC),static,bin)
PROGRAMS := $(PROGRAM_NAMES:%=$(PROGRAM_DIR)/%)
MAN_NAMES := $(patsubst docs/man/%.scd,%,$(wildcard docs/man/*.scd))
MAN_PAGES := $(MAN_NAMES:%=$(BUILD)/man/%)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%,$(wildcard tests/unit/*_test.c))

.PHONY: all programs static man generated unit-tests test-programs install uninstall test \
	test-guest lint deb dist print-flags clean FORCE
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

# The programs do not need scdoc; only installing does.
all: programs $(BUILD)/lib.a $(if $(shell command -v scdoc),man)
programs: $(PROGRAMS)
man: $(MAN_PAGES)
unit-tests: $(UNIT_TESTS)
# Built beforehand, these keep live tests that run side by side from building in one folder at once.
test-programs: unit-tests $(BUILD)/tests/damage $(BUILD)/tests/later_copy

# The linker warns of dlopen, which a static program never reaches.
static:
	$(MAKE) STATIC=1 programs

# Rules for generated code. They add the headers that they make under $(BUILD)/gen to GENERATED.
-include $(wildcard lib/*/*/*.mk report/formats/*.mk report/formats/*/*.mk)
generated: $(GENERATED)

# Each file under settings/ is rewritten only when its text changes, which rebuilds what depends on
# it: objects after a change of flags, an archive after the removal of a source file.
quote = '$(subst ','\'',$(1))'
remember = text=$(call quote,$(1)); printf '%s\n' "$$text" | cmp -s - $@ || \
	{ mkdir -p $(@D) && printf '%s\n' "$$text" >$@.$$$$ && mv $@.$$$$ $@; }
LINK_SETTINGS := $(BUILD)/settings/link$(if $(STATIC),-static)
# Expanded here, so that flags set for one object do not count as a change.
COMPILE_COMMAND := $(COMPILE)

$(BUILD)/settings/compile: FORCE
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES) capstone || \
		{ echo "Libraries are missing: run scripts/install-deps build" >&2; exit 1; }
	@$(call remember,$(COMPILE_COMMAND))

$(LINK_SETTINGS): FORCE
	@$(call remember,$(LINK) $(LIBRARIES))

$(BUILD)/settings/%.members: FORCE
	@$(call remember,$(call objects_in,$*))

$(BUILD)/obj/%.o: %.c $(BUILD)/settings/compile | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/%.a: $$(call objects_in,$$*) $(BUILD)/settings/%.members
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)

define link
@mkdir -p $(@D)
$(LINK) $(filter %.o %.a,$^) $(1) -o $@
endef

$(PROGRAM_DIR)/flamerec: $(BUILD)/obj/scripts/front/main.o $(LINK_SETTINGS)
	$(call link)

$(PROGRAM_DIR)/flamerec-%: $(BUILD)/obj/%/main.o $(BUILD)/%.a $(BUILD)/lib.a $(LINK_SETTINGS) \
		$(STATIC_EXTRAS)
	$(call link,$(if $(filter report,$*),$(CAPSTONE_LIBS)) $(LIBRARIES) $(STATIC_EXTRAS))

# These tests only call the product, and take longer to optimize than to run.
PLAIN_TESTS := $(wildcard $(foreach topic,capture collapse python report sched,tests/unit/$(topic)_*.c))
$(PLAIN_TESTS:%.c=$(BUILD)/obj/%.o): ALL_CFLAGS += -O0

# A test named record_*, report_* or collapse_* also links that program's code.
tool_archive = $(patsubst %,$(BUILD)/%.a,$(filter record report collapse,$(firstword $(subst _, ,$(1)))))
$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/tests/support.a \
		$$(call tool_archive,$$*) $(BUILD)/lib.a $(LINK_SETTINGS)
	$(call link,$(LIBRARIES) -lcmocka)

# A copy of the sources without the tests still builds.
-include tests/fuzz/fuzz.mk

$(BUILD)/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

# flamerec.1 is installed as man1/flamerec.1.
man_path = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)"

install: programs man
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(foreach page,$(MAN_NAMES),install -D -m 644 $(BUILD)/man/$(page) $(call man_path,$(page)) &&) true
	$(foreach name,$(PROGRAM_NAMES),install -D -m 644 scripts/packaging/completion.bash \
		"$(DESTDIR)$(COMPLETIONDIR)/$(name)" &&) true

uninstall:
	rm -f $(PROGRAM_NAMES:%="$(DESTDIR)$(COMPLETIONDIR)/%")
	rm -f $(PROGRAM_NAMES:%="$(DESTDIR)$(BINDIR)/%") $(foreach page,$(MAN_NAMES),$(call man_path,$(page)))

deb dist:
	scripts/package $@

# The quick tier. scripts/check runs everything.
test:
	scripts/check unit core

test-guest:
	scripts/check guest

lint:
	scripts/lint

print-flags:
	@echo $(ALL_CPPFLAGS) $(WARNINGS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
