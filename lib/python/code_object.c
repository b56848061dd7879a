#include "lib/python/code_object.h"

#include "base/cursor.h"
#include "base/text.h"

enum {
	TEXT_LENGTH_MAX = 4096, /* characters; the rest is cut off */
	LINE_TABLE_MAX = 1 << 20,
	BYTECODE_MAX = 1 << 28,
	PART_OBJECT = 0,
	PART_NAME = 1,
	PART_FILE = 2,
};

static size_t header_size(const struct python_layout *layout)
{
	uint32_t last = MAX(MAX(layout->code_name, layout->code_file),
			    MAX(layout->code_lines, layout->code_first_line));
	last = MAX(MAX(last, layout->object_size), MAX(layout->object_type, LAYOUT_SHARED_COUNT));
	return last + sizeof(uint64_t);
}

static uint64_t fingerprint_of(const struct python_layout *layout, const struct code_object *code,
			       const uint8_t *parts)
{
	bool holds_bytecode = layout->style != STYLE_ONE_EACH;
	const uint64_t fields[] = {
		field_u64(parts, layout->code_name),
		field_u64(parts, layout->code_file),
		field_u64(parts, layout->code_lines),
		field_u32(parts, layout->code_first_line),
		field_u64(parts, holds_bytecode ? layout->object_size : layout->code_bytecode),
		hash_bytes(parts + code->parts[PART_OBJECT].size,
			   code->parts[PART_NAME].size + code->parts[PART_FILE].size),
	};
	return hash_bytes(fields, sizeof(fields));
}

size_t code_object_size(const struct code_object *code)
{
	return code->parts[PART_OBJECT].size + code->parts[PART_NAME].size +
	       code->parts[PART_FILE].size;
}

bool code_object_is_in(const struct code_object *code, struct python_target *target,
		       const uint8_t *parts)
{
	return target_object_is(target, parts, OBJECT_CODE) &&
	       fingerprint_of(&target->layout, code, parts) == code->fingerprint;
}

/* Finds a string's characters and the NUL after them. Returns their width, or 0 for no string. */
static size_t locate_text(struct python_target *target, uint64_t address, struct remote_range *text)
{
	enum {
		KIND_MASK = 7,
		COMPACT = 8, /* the characters follow the header */
		ASCII = 16,
	};
	const struct python_layout *layout = &target->layout;
	uint8_t header[LAYOUT_OBJECT_MAX] = {0};
	if (!target_read(target, address, header, layout->string_ascii_data) ||
	    !target_object_is(target, header, OBJECT_STRING))
		return 0;
	uint32_t state = field_u32(header, layout->string_state) >> layout->string_kind_bit;
	size_t width = state & KIND_MASK;
	if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4))
		return 0;
	text->address =
		address + (state & ASCII ? layout->string_ascii_data : layout->string_wide_data);
	text->size = (MIN(field_u64(header, layout->string_length), TEXT_LENGTH_MAX) + 1) * width;
	return width;
}

/* Finds the contents of a bytes object. Returns false if there is none. */
static bool locate_bytes(struct python_target *target, uint64_t address,
			 struct remote_range *contents)
{
	const struct python_layout *layout = &target->layout;
	uint8_t header[LAYOUT_OBJECT_MAX] = {0};
	if (!target_read(target, address, header, layout->bytes_data) ||
	    !target_object_is(target, header, OBJECT_BYTES))
		return false;
	*contents = (struct remote_range){address + layout->bytes_data,
					  field_u64(header, layout->object_size)};
	return true;
}

static void convert_text(struct buffer *out, struct cursor text, size_t width)
{
	buffer_clear(out);
	while (text.left > width) {
		uint32_t code = (uint32_t)cursor_fixed(&text, width);
		/* Python keeps each byte of a path that is not UTF-8 as a lone surrogate. */
		if (code >= 0xdc80 && code <= 0xdcff)
			buffer_add_u8(out, (uint8_t)code);
		else
			text_add_code_point(out, code && code < 0x110000 ? code : '?');
	}
}

/* Finds everything that the object at `address` points to. `header` gets a copy of the object. */
static bool locate_parts(struct python_target *target, uint64_t address, uint8_t *header,
			 struct code_object *code, size_t widths[CODE_PARTS],
			 struct remote_range *lines)
{
	const struct python_layout *layout = &target->layout;
	code->parts[PART_OBJECT] = (struct remote_range){address, header_size(layout)};
	if (!target_may_be_pointer(address) ||
	    !target_read(target, address, header, code->parts[PART_OBJECT].size) ||
	    !target_object_is(target, header, OBJECT_CODE))
		return false;
	struct remote_range bytecode = {address + layout->code_bytecode,
					field_u64(header, layout->object_size) * 2};
	if (layout->style == STYLE_ONE_EACH &&
	    !locate_bytes(target, field_u64(header, layout->code_bytecode), &bytecode))
		return false;
	code->bytecode = bytecode.address;
	code->bytecode_size = (uint32_t)bytecode.size;
	widths[PART_NAME] =
		locate_text(target, field_u64(header, layout->code_name), &code->parts[PART_NAME]);
	widths[PART_FILE] =
		locate_text(target, field_u64(header, layout->code_file), &code->parts[PART_FILE]);
	return bytecode.size && bytecode.size <= BYTECODE_MAX && widths[PART_NAME] &&
	       widths[PART_FILE] &&
	       locate_bytes(target, field_u64(header, layout->code_lines), lines);
}

int code_object_load(struct code_loader *loader, struct python_target *target,
		     struct function_pool *functions, uint64_t address, struct code_object *code)
{
	const struct python_layout *layout = &target->layout;
	uint8_t header[LAYOUT_OBJECT_MAX] = {0};
	size_t widths[CODE_PARTS];
	struct remote_range table;
	if (!locate_parts(target, address, header, code, widths, &table))
		return 0;
	table.size = MIN(table.size, LINE_TABLE_MAX);

	/*
	 * If the object were freed meanwhile, any other string might be where its name was. So the
	 * text counts only if the object is alive and the same before and after it, and a second
	 * copy agrees.
	 */
	const struct remote_range *parts = code->parts;
	const struct remote_range ranges[] = {
		parts[PART_NAME],   parts[PART_FILE], table,
		parts[PART_OBJECT], parts[PART_NAME], parts[PART_FILE]};
	size_t size = code_object_size(code), own_size = parts[PART_OBJECT].size;
	size_t read_size = 2 * size - own_size + table.size;
	buffer_clear(&loader->bytes);
	uint8_t *bytes = buffer_room(&loader->bytes, own_size + read_size);
	if (!bytes)
		return -ENOMEM;
	memcpy(bytes, header, own_size);
	if (target_read_ranges(target, ranges, ARRAY_LENGTH(ranges), bytes + own_size) != read_size)
		return 0;
	code->fingerprint = fingerprint_of(layout, code, bytes);
	if (!code_object_is_in(code, target, bytes + size + table.size))
		return 0;

	struct cursor text = cursor_over(bytes + own_size, size - own_size);
	convert_text(&loader->name, cursor_slice(&text, parts[PART_NAME].size), widths[PART_NAME]);
	convert_text(&loader->file, text, widths[PART_FILE]);
	code->lines.spans.count = code->lines.line_count = 0;
	TRY(line_table_decode(&code->lines, layout->style, bytes + size, table.size));
	struct python_function function = {
		.name = buffer_text(&loader->name),
		.file = buffer_text(&loader->file),
		.first_line = MIN(field_u32(header, layout->code_first_line), INT32_MAX),
		.line_count = code->lines.line_count,
	};
	TRY(buffer_status(&loader->name));
	TRY(buffer_status(&loader->file));
	/* One returns from a constructor, and has no source. The other returns to C, in 3.12. */
	code->is_shim = (!function.first_line && !strcmp(function.name, function.file)) ||
			!strcmp(function.file, "<shim>");
	TRY(function_pool_add(functions, function, &code->function));
	return 1;
}

void code_loader_deinit(struct code_loader *loader)
{
	buffer_deinit(&loader->bytes);
	buffer_deinit(&loader->name);
	buffer_deinit(&loader->file);
}
