/* Builds and opens the ELF files that unit tests need, in a temporary directory. */
#pragma once

#include "object/object.h"

/*
 * The setup and teardown to give to cmocka_run_group_tests(). The setup enters the temporary
 * directory, and sets $ROOT to the directory that it left.
 */
int toolchain_setup(void **state);
int toolchain_teardown(void **state);

/* Runs a shell command. Skips the test if a program is missing, and fails it on any other error. */
void toolchain_run(const char *format, ...) PRINTF_LIKE(1, 2);

void toolchain_write(const char *path, const char *text);
struct object *toolchain_open(const char *path);

/* The address of a symbol in .symtab. */
uint64_t toolchain_symbol(struct object *object, const char *name);
