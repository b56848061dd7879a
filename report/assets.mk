# The assembler reads the assets, which the compiler's own list of dependencies does not show.
# Link-time optimisation would not see the symbols that it defines.
$(BUILD)/obj/report/assets.o: $(wildcard report/assets/*.* report/assets/*/*)
$(BUILD)/obj/report/assets.o: ALL_CFLAGS += -fno-lto
