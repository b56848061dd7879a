/*
 * The live system's answers to capture's questions: it opens the files that processes map, and puts
 * the names of recorded addresses into the recording. Names from ELF files follow their frames at
 * once. Those of the kernel and of JIT code follow when they are known, within about a second.
 *
 * It belongs to the thread that drains the rings. If it has to read /proc/kallsyms it starts one
 * more thread, which inherits that thread's blocked signals.
 */
#pragma once

#include "capture/host.h"
#include "record/names/jit_modules.h"

struct names;

/* Borrows `sink`, which is capture's. Gives NULL when memory runs out. */
struct names *names_create(const struct event_sink *sink);
/* After capture_destroy. */
void names_destroy(struct names *names);

struct capture_host names_host(struct names *names);

/* After every drain. The more often, the better the times of reused JIT addresses are known. */
int names_poll(struct names *names, uint64_t now, struct error *error);

/* How many modules have been found so far, in files and in generated code. */
uint64_t names_module_count(const struct names *names);

/* Waits for the names that are due, and sends them. Call it before the recording's end. */
int names_finish(struct names *names, struct error *error);

/* After capture_destroy, hands over the modules of generated code, whose names may yet come. */
struct jit_modules names_take_jit(struct names *names);
