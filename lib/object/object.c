#include "object/object.h"

#include <gelf.h>
#include <pthread.h>

#include "lib/object/elf_note.h"
#include "lib/object/frame_table.h"
#include "lib/object/handle.h"

enum {
	PROGRAM_HEADERS_MAX = 1024,
	SECTIONS_MAX = 1 << 17,
	NOTES_SIZE_MAX = 4096,
	DYNAMIC_SIZE_MAX = 8192,
	GO_BUILD_ID_NOTE = 4,
	LINE_SIZE = 256,
	LINE_COUNT = 128,
};

/* A piece of the file in the direct-mapped cache of object_read_code(). */
struct code_line {
	uint64_t offset;
	size_t size; /* 0 if unused */
	uint8_t bytes[LINE_SIZE];
};

struct object {
	struct object_info info;
	Elf *elf;
	char *image;	     /* the copy that object_open_memory() makes; NULL for a file */
	struct handle *file; /* NULL for an image */
	uint8_t build_id[OBJECT_BUILD_ID_MAX];
	size_t build_id_size;
	VECTOR(struct object_segment) segments;
	/* The rest is read from the file when it is first needed. */
	bool plt_is_known;
	struct object_extent plt;
	struct code_line *code_lines;
	struct frame_table frame_tables[FRAME_SECTION_COUNT];
};

size_t object_read_at(const struct object *object, uint64_t offset, void *bytes, size_t size)
{
	if (offset >= object->info.size)
		return 0;
	size = MIN(size, object->info.size - offset);
	if (object->image) {
		memcpy(bytes, object->image + offset, size);
		return size;
	}
	int fd = object_fd(object);
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(pread(fd, bytes, size, (off_t)offset));
	return got < 0 ? 0 : (size_t)got;
}

static void read_notes(struct object *object, uint64_t offset, uint64_t size, uint64_t alignment)
{
	uint8_t bytes[NOTES_SIZE_MAX];
	struct cursor notes =
		cursor_over(bytes, object_read_at(object, offset, bytes, MIN(size, sizeof(bytes))));
	alignment = alignment == 8 ? 8 : 4;
	struct cursor value;
	object->info.is_go |= elf_note_find(notes, alignment, "Go", GO_BUILD_ID_NOTE, &value);
	if (!object->build_id_size &&
	    elf_note_find(notes, alignment, ELF_NOTE_GNU, NT_GNU_BUILD_ID, &value) &&
	    value.left <= OBJECT_BUILD_ID_MAX) {
		memcpy(object->build_id, value.at, value.left);
		object->build_id_size = value.left;
	}
}

/* Debug files and Go programs can have notes that no program header leads to. */
static int read_note_sections(struct object *object)
{
	errno = 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			TRY(elfutils_failure());
		else if (header.sh_type == SHT_NOTE)
			read_notes(object, header.sh_offset, header.sh_size, header.sh_addralign);
	}
	return 0;
}

static void read_dynamic(struct object *object, const GElf_Phdr *header, bool *has_soname)
{
	uint8_t bytes[DYNAMIC_SIZE_MAX];
	struct cursor entries =
		cursor_over(bytes, object_read_at(object, header->p_offset, bytes,
						  MIN(header->p_filesz, sizeof(bytes))));
	size_t word = object->info.is_64_bit ? 8 : 4;
	for (uint64_t tag; (tag = cursor_fixed(&entries, word)) != DT_NULL;) {
		uint64_t value = cursor_fixed(&entries, word);
		object->info.needs_libraries |= tag == DT_NEEDED;
		object->info.is_program |= tag == DT_FLAGS_1 && (value & DF_1_PIE);
		*has_soname |= tag == DT_SONAME;
	}
}

static int read_program_headers(struct object *object)
{
	bool has_interpreter = false;
	bool has_soname = false;
	GElf_Phdr header;
	/* libelf allocates and reads all of the headers when it is asked for the first. */
	errno = 0;
	if (!gelf_getphdr(object->elf, 0, &header))
		return elfutils_failure();
	for (int i = 0; i < PROGRAM_HEADERS_MAX && gelf_getphdr(object->elf, i, &header); i++) {
		struct object_segment segment = {header.p_offset, header.p_vaddr, header.p_filesz,
						 header.p_flags & PF_X};
		if (header.p_type == PT_LOAD)
			TRY(vector_append(&object->segments, segment));
		else if (header.p_type == PT_GNU_EH_FRAME)
			object->info.eh_frame_header = segment;
		else if (header.p_type == PT_NOTE)
			read_notes(object, header.p_offset, header.p_filesz, header.p_align);
		else if (header.p_type == PT_DYNAMIC)
			read_dynamic(object, &header, &has_soname);
		else if (header.p_type == PT_INTERP)
			has_interpreter = true;
	}
	/* Old linkers do not flag a PIE. It has an interpreter; so has libc, but also a soname. */
	object->info.is_program |= has_interpreter && !has_soname;
	return 0;
}

/* libelf allocates for every section and program header at once, however many a file claims. */
static bool counts_are_sane(const struct object *object, const uint8_t *start)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;
	memcpy(&wide, start, sizeof(wide));
	memcpy(&narrow, start, sizeof(narrow));
	bool is_wide = start[EI_CLASS] == ELFCLASS64;
	uint64_t table = is_wide ? wide.e_shoff : narrow.e_shoff;
	uint64_t count = is_wide ? wide.e_shnum : narrow.e_shnum;
	size_t size_at = is_wide ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size);
	if (table && !count)
		object_read_at(object, table + size_at, &count, is_wide ? 8 : 4);
	return count <= SECTIONS_MAX &&
	       (is_wide ? wide.e_phnum : narrow.e_phnum) <= PROGRAM_HEADERS_MAX;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static int read_headers(struct object *object, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);

	uint8_t start[sizeof(Elf64_Ehdr)] = {0};
	object_read_at(object, 0, start, sizeof(start));
	if (memcmp(start, ELFMAG, SELFMAG) != 0)
		return error_set(error, ENOEXEC, "not an ELF file");
	if (start[EI_DATA] != ELFDATA2LSB)
		return error_set(error, ENOEXEC, "not a little-endian ELF file");
	if (!counts_are_sane(object, start))
		return error_set(error, ENOEXEC, "damaged ELF file: too many headers");

	errno = 0;
	object->elf = object->image ? elf_memory(object->image, object->info.size)
				    : elf_begin(object_fd(object), ELF_C_READ, NULL);
	if (!object->elf && elfutils_failure() < 0)
		return error_no_memory(error);
	GElf_Ehdr header;
	if (!object->elf || !gelf_getehdr(object->elf, &header))
		return error_set(error, ENOEXEC, "damaged ELF file: %s", elf_errmsg(-1));
	object->info.machine = header.e_machine;
	object->info.is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	object->info.is_program = header.e_type == ET_EXEC;
	object->info.entry = header.e_entry;
	if (read_program_headers(object) < 0 ||
	    (!object->build_id_size && read_note_sections(object) < 0))
		return error_no_memory(error);
	return 0;
}

int object_open_descriptor(const char *path)
{
	return handles_open_file(path);
}

bool object_descriptors_are_short(void)
{
	return handles_are_crowded();
}

/* libelf knows the descriptor by its number, which is about to become another file's. */
static void detach_libelf(void *context)
{
	struct object *object = context;
	/* Looking for any section makes it read all of their headers and names. */
	(void)object_section(object, ".text");
	elf_cntl(object->elf, ELF_C_FDDONE);
}

int object_open_fd_at(int fd, const char *path, struct object **object, struct error *error)
{
	CLEANUP(object_destroyp) struct object *opened = calloc(1, sizeof(*opened));
	if (!opened || !(opened->file = malloc(sizeof(*opened->file)))) {
		close(fd);
		return error_no_memory(error);
	}
	*opened->file = (struct handle){.closing = detach_libelf, .context = opened};
	int result = handle_init(opened->file, fd, path);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result < 0)
		return error_set(error, -result, "cannot read the file: %s", strerror(-result));
	if (!S_ISREG(opened->file->status.st_mode))
		return error_set(error, ENOEXEC, "not a regular file");
	opened->info.size = (uint64_t)opened->file->status.st_size;
	TRY(read_headers(opened, error));
	*object = TAKE(opened);
	return 0;
}

int object_open_memory(const void *bytes, size_t size, struct object **object, struct error *error)
{
	if (!size)
		return error_set(error, ENOEXEC, "not an ELF file");
	CLEANUP(object_destroyp) struct object *opened = calloc(1, sizeof(*opened));
	if (!opened)
		return error_no_memory(error);
	opened->info.size = size;
	opened->image = malloc(size);
	if (!opened->image)
		return error_no_memory(error);
	memcpy(opened->image, bytes, size);
	TRY(read_headers(opened, error));
	*object = TAKE(opened);
	return 0;
}

void object_destroy(struct object *object)
{
	if (!object)
		return;
	for (int section = 0; section < FRAME_SECTION_COUNT; section++)
		frame_table_deinit(&object->frame_tables[section]);
	elf_end(object->elf);
	if (object->file)
		handle_deinit(object->file);
	free(object->file);
	vector_deinit(&object->segments);
	free(object->code_lines);
	free(object->image);
	free(object);
}

Elf *object_elf(const struct object *object)
{
	return object->elf;
}

int object_fd(const struct object *object)
{
	return object->file ? handle_fd(object->file) : -1;
}

bool object_was_lost(const struct object *object)
{
	return object->file && object->file->was_lost;
}

bool object_has_changed(const struct object *object)
{
	return object->file && !handle_is_unchanged(object->file);
}

const struct object_info *object_info(const struct object *object)
{
	return &object->info;
}

struct frame_table *object_frame_tables(struct object *object)
{
	return object->frame_tables;
}

bool object_is_program(const struct object *object)
{
	return object->info.is_program;
}

uint64_t object_entry(const struct object *object)
{
	return object->info.entry;
}

size_t object_build_id(const struct object *object, const uint8_t **bytes)
{
	*bytes = object->build_id;
	return object->build_id_size;
}

size_t object_segments(const struct object *object, const struct object_segment **segments)
{
	*segments = object->segments.items;
	return object->segments.count;
}

bool object_address_of(const struct object *object, uint64_t offset, uint64_t *address)
{
	vector_for_each(segment, &object->segments) {
		if (offset - segment->offset < segment->file_size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

static uint64_t overlap(const struct object_segment *segment, uint64_t offset, uint64_t size)
{
	uint64_t start = MAX(offset, segment->offset);
	if (start - offset >= size || start - segment->offset >= segment->file_size)
		return 0;
	return MIN(size - (start - offset), segment->file_size - (start - segment->offset));
}

bool object_mapping_bias(const struct object *object, uint64_t offset, uint64_t size,
			 uint64_t *bias)
{
	const struct object_segment *best = NULL;
	vector_for_each(segment, &object->segments) {
		uint64_t shared = overlap(segment, offset, size);
		if (shared && (!best || segment->executable > best->executable ||
			       (segment->executable == best->executable &&
				shared > overlap(best, offset, size))))
			best = segment;
	}
	if (best)
		*bias = best->address - best->offset;
	return best != NULL;
}

Elf_Scn *object_section(const struct object *object, const char *name)
{
	size_t names;
	if (elf_getshdrstrndx(object->elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		GElf_Shdr header;
		const char *found = gelf_getshdr(section, &header)
					    ? elf_strptr(object->elf, names, header.sh_name)
					    : NULL;
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

struct object_extent object_plt(struct object *object)
{
	static const char *const names[] = {".plt", ".plt.got", ".plt.sec"};
	struct object_extent *plt = &object->plt;
	for (size_t i = 0; !object->plt_is_known && i < ARRAY_LENGTH(names); i++) {
		GElf_Shdr header;
		if (!gelf_getshdr(object_section(object, names[i]), &header))
			continue;
		plt->start = plt->end ? MIN(plt->start, header.sh_addr) : header.sh_addr;
		plt->end = MAX(plt->end, header.sh_addr + header.sh_size);
	}
	object->plt_is_known = true;
	return *plt;
}

struct object_extent object_code_extent(const struct object *object)
{
	struct object_extent code = {0};
	vector_for_each(segment, &object->segments) {
		if (!segment->executable)
			continue;
		code.start = code.end ? MIN(code.start, segment->address) : segment->address;
		code.end = MAX(code.end, segment->address + segment->file_size);
	}
	return code;
}

const struct object_segment *object_segment_at(const struct object *object, uint64_t address)
{
	vector_for_each(segment, &object->segments)
		if (address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

size_t object_read(const struct object *object, uint64_t address, void *bytes, size_t size)
{
	const struct object_segment *segment = object_segment_at(object, address);
	if (!segment)
		return 0;
	uint64_t within = address - segment->address;
	return object_read_at(object, segment->offset + within, bytes,
			      MIN(size, segment->file_size - within));
}

static const struct code_line *line_at(struct object *object, uint64_t offset)
{
	struct code_line *line = &object->code_lines[offset / LINE_SIZE % LINE_COUNT];
	offset -= offset % LINE_SIZE;
	if (!line->size || line->offset != offset) {
		line->offset = offset;
		line->size = object_read_at(object, offset, line->bytes, LINE_SIZE);
	}
	return line;
}

size_t object_read_code(struct object *object, uint64_t address, void *bytes, size_t size)
{
	const struct object_segment *segment = object_segment_at(object, address);
	if (!segment || !segment->executable)
		return 0;
	if (!object->code_lines)
		object->code_lines = calloc(LINE_COUNT, sizeof(*object->code_lines));
	if (!object->code_lines)
		return object_read(object, address, bytes, size);
	uint64_t offset = segment->offset + (address - segment->address);
	size = MIN(size, segment->file_size - (address - segment->address));
	size_t done = 0;
	while (done < size) {
		const struct code_line *line = line_at(object, offset + done);
		size_t within = (offset + done) % LINE_SIZE;
		if (within >= line->size)
			break;
		size_t part = MIN(size - done, line->size - within);
		memcpy((uint8_t *)bytes + done, line->bytes + within, part);
		done += part;
	}
	return done;
}
