#include "lib/capture/kernel.h"

int kernel_code_locate(struct kernel_code *kernel, uint64_t address,
		       const struct capture_kernel_place **place, struct error *error)
{
	const uint32_t *index = id_map_find(&kernel->by_address, address);
	if (likely(index)) {
		*place = &kernel->places.items[*index];
		return 0;
	}
	struct capture_kernel_place found = {0};
	TRY(kernel->host->locate_kernel(kernel->host->context, address, &found, error));
	TRY(vector_append(&kernel->places, found));
	*place = vector_last(&kernel->places);
	return id_map_set(&kernel->by_address, address, (uint32_t)kernel->places.count - 1);
}

void kernel_code_clear(struct kernel_code *kernel)
{
	id_map_clear(&kernel->by_address);
	kernel->places.count = 0;
}

void kernel_code_deinit(struct kernel_code *kernel)
{
	id_map_deinit(&kernel->by_address);
	vector_deinit(&kernel->places);
	string_pool_deinit(&kernel->names);
}
