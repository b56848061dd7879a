/*
 * The fuzz targets. All are in one libFuzzer program, so that there is one link to wait for;
 * $FUZZ_TARGET picks one. They run in the folder that tests/fuzz/seeds.bash has filled.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/cursor.h"

/* A broken promise is a finding, like a crash. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *condition);

/* A file with these bytes and no others, good until the next call. */
const char *fuzz_file(const void *bytes, size_t size);

/* Runs collapse or report on a file with these bytes. `choice` picks the command line. */
void fuzz_readers(const void *bytes, size_t size, size_t choice);

void fuzz_file_input(struct cursor in);
void fuzz_columns(struct cursor in);
void fuzz_ring(struct cursor in);
void fuzz_cfi(struct cursor in);
void fuzz_elf(struct cursor in);
void fuzz_jit(struct cursor in);
void fuzz_python(struct cursor in);
void fuzz_events(struct cursor in);

/* For targets whose input is in a form of their own: each makes a seed, some from a real file. */
void seed_columns(struct cursor recording, struct buffer *seed);
void seed_ring(struct cursor ignored, struct buffer *seed);
