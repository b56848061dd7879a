/*
 * The code of the loaded BPF programs, as the bpf() call lists it for root. Unlike kallsyms it has
 * sizes, so the code that neither lists, such as seccomp filters, is not blamed on a neighbour.
 * Zeroed is empty.
 */
#pragma once

#include "base/range_index.h"
#include "base/string_pool.h"

struct bpf_programs {
	struct range_index code;  /* from an address to the id of a name */
	struct string_pool names; /* "bpf_prog_TAG_NAME"; an id is good for ever */
};

/* Replaces `code`. Gives 0 or -ENOMEM. */
MUST_CHECK int bpf_programs_list(struct bpf_programs *programs);

/* The id of the name, or 0. */
uint32_t bpf_programs_find(const struct bpf_programs *programs, uint64_t address);

void bpf_programs_deinit(struct bpf_programs *programs);
