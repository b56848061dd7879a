# The assembler reads the assets, which the compiler's own list of dependencies does not show.
# Link-time optimisation would not see the symbols that it defines.
$(BUILD)/obj/report/formats/svg/assets.o: $(wildcard report/formats/svg/assets/*)
$(BUILD)/obj/report/formats/html/assets.o: $(wildcard report/formats/html/assets/*)
$(BUILD)/obj/report/formats/%/assets.o: ALL_CFLAGS += -fno-lto
