# The fuzzer. scripts/fuzz builds it with clang and the flags that it needs.
$(BUILD)/tests/fuzzer: $(BUILD)/obj/tests/fuzz/main.o $(call objects_in,tests/fuzz) \
		$(BUILD)/tests/support.a $(TOOLS:%=$(BUILD)/%.a) $(BUILD)/lib.a $(LINK_SETTINGS)
	$(call link,-fsanitize=fuzzer $(LIBRARIES) -lcmocka)

# For tests/live/damage.bats.
$(BUILD)/tests/damage: $(BUILD)/obj/tests/live/hostile/damage.o $(BUILD)/collapse.a $(BUILD)/lib.a \
		$(LINK_SETTINGS)
	$(call link,$(LIBRARIES))

# For tests/live/format_later.bats.
$(BUILD)/tests/later_copy: $(BUILD)/obj/tests/live/format/later_copy.o \
		$(BUILD)/obj/tests/support/later_version.o $(BUILD)/lib.a $(LINK_SETTINGS)
	$(call link,$(LIBRARIES))
