/* Where the running kernel and its loadable modules are, and which builds they are. */
#pragma once

#include "base/cursor.h"
#include "event/event.h"
#include "object/kallsyms.h"

struct kernel_part {
	char name[64];
	uint64_t start;
	uint64_t size;
};

/* The start of the kernel's code, from the first lines of kallsyms. 0 if addresses are hidden. */
uint64_t kernel_layout_text_start(void);

/* Reads all of kallsyms, which takes the kernel some 50 ms. Returns 0 or -ENOMEM. */
MUST_CHECK int kernel_layout_read_symbols(struct kallsyms *table);

/* Takes the next module from the text of /proc/modules. */
bool kernel_layout_next_module(struct cursor *text, struct kernel_part *module);

/* Reads the build id of a module, or for NULL of the kernel. Returns its size, or 0 if unknown. */
uint32_t kernel_layout_build_id(const char *module, uint8_t build_id[EVENT_BUILD_ID_MAX]);
