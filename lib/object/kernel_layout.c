#include "object/kernel_layout.h"

#include <elf.h>

#include "base/file.h"
#include "base/text_line.h"
#include "lib/object/elf_note.h"

enum {
	FIRST_LINES_SIZE = 2048,
	PIECE_SIZE = 65536,
	NOTES_SIZE_MAX = 65536,
};

static int read_symbols(struct kallsyms *table, bool only_start)
{
	AUTO_CLOSE int fd = file_open_regular("/proc/kallsyms");
	char text[PIECE_SIZE];
	size_t room = only_start ? FIRST_LINES_SIZE : sizeof(text);
	size_t held = 0;
	while (fd >= 0 && !table->hidden && !(only_start && table->text_start)) {
		ssize_t got = file_read_fully(fd, text + held, room - held);
		if (got <= 0)
			break;
		held += (size_t)got;
		size_t taken;
		TRY(kallsyms_add(table, text, held, &taken));
		held -= taken;
		memmove(text, text + taken, held);
	}
	return 0;
}

uint64_t kernel_layout_text_start(void)
{
	CLEANUP(kallsyms_deinit) struct kallsyms table = {0};
	return read_symbols(&table, true) < 0 ? 0 : table.text_start;
}

int kernel_layout_read_symbols(struct kallsyms *table)
{
	TRY(read_symbols(table, false));
	kallsyms_finish(table);
	return 0;
}

/* "ext4 983040 1 jbd2,mbcache, Live 0xffffffffc0a00000 (E)" */
bool kernel_layout_next_module(struct cursor *text, struct kernel_part *module)
{
	for (struct cursor line; text_line_next(text, &line) && line.at;) {
		const char *start = (const char *)line.at;
		const char *space = memchr(start, ' ', line.left);
		const char *address = memmem(start, line.left, " 0x", 3);
		if (!space || !address || address == space)
			continue;
		(void)snprintf(module->name, sizeof(module->name), "%.*s", (int)(space - start),
			       start);
		module->size = strtoull(space, NULL, 10);
		cursor_bytes(&line, (size_t)(address - start) + 1);
		module->start = text_line_hex(&line);
		if (module->start)
			return true;
	}
	return false;
}

uint32_t kernel_layout_build_id(const char *module, uint8_t build_id[EVENT_BUILD_ID_MAX])
{
	char path[128] = "/sys/kernel/notes";
	if (module)
		(void)snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id",
			       module);
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	struct cursor value;
	if (file_read(path, NOTES_SIZE_MAX, &contents) < 0 ||
	    !elf_note_find(cursor_over(contents.bytes, contents.size), 4, ELF_NOTE_GNU,
			   NT_GNU_BUILD_ID, &value) ||
	    value.left > EVENT_BUILD_ID_MAX)
		return 0;
	memcpy(build_id, value.at, value.left);
	return (uint32_t)value.left;
}
