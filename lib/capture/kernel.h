/* Remembers what the host has said about kernel addresses, so that each is asked about once. */
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "capture/host.h"

struct kernel_code {
	const struct capture_host *host;
	struct id_map by_address; /* an index in `places` */
	VECTOR(struct capture_kernel_place) places;
	struct string_pool names; /* of the functions in snapshots, which come with no address */
};

/* `place` is valid until the next call. */
int kernel_code_locate(struct kernel_code *kernel, uint64_t address,
		       const struct capture_kernel_place **place, struct error *error);
/* Forgets the addresses, for a new segment. */
void kernel_code_clear(struct kernel_code *kernel);
void kernel_code_deinit(struct kernel_code *kernel);
