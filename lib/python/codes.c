#include "lib/python/codes.h"

#include "base/units.h"

enum {
	INNER_CODES = 3,
	TRUSTED_SHARE = 16,
	TRUSTED_NS_MAX = 50 * NS_PER_MS,
	SIZE_LIMIT = 16 << 20,
	CHECKS_MAX = 64, /* in one read */
	SEARCH_PAGE = 4096,
	SEARCH_PAGES = 8,
	COPIES_MAX = 1024,
	/* A new object is trusted for this last part of the time since the old was seen. */
	REPLACED_SHARE = 64,
};

/*
 * Checking every frame's code at every sample would take longer than all the rest. So an outer one
 * is trusted for a small part of the time that it has been there, since most die young or never.
 */
static bool is_due(const struct code *code, struct code_use use)
{
	uint64_t trusted =
		MIN((code->checked_at - code->loaded_at) / TRUSTED_SHARE, TRUSTED_NS_MAX);
	return code->checked_at + (use.rank < INNER_CODES ? 0 : trusted) < use.time;
}

void codes_deinit(struct codes *codes)
{
	vector_for_each(code, &codes->all) {
		vector_deinit(&(*code)->object.lines.spans);
		free(*code);
	}
	vector_deinit(&codes->all);
	id_map_deinit(&codes->by_address);
	vector_deinit(&codes->bytecodes);
	range_index_deinit(&codes->by_instruction);
}

void codes_make_room(struct codes *codes)
{
	if (codes->size < SIZE_LIMIT)
		return;
	codes_deinit(codes);
	*codes = (struct codes){
		.target = codes->target, .functions = codes->functions, .loader = codes->loader};
}

static struct code *find_known(const struct codes *codes, uint64_t address)
{
	const uint32_t *index = id_map_find(&codes->by_address, address);
	return index ? codes->all.items[*index] : NULL;
}

static bool is_current(const struct bytecode *bytecode)
{
	return bytecode->code->is_valid &&
	       bytecode->fingerprint == bytecode->code->object.fingerprint;
}

static int add_bytecode(struct codes *codes, struct code *code, uint64_t start)
{
	/* A loop that makes and frees one function after another would fill a bucket otherwise. */
	range_index_for_each(probe, &codes->by_instruction, start + code->object.bytecode_size) {
		struct bytecode *old = &codes->bytecodes.items[probe.id];
		if (old->start == start && old->code == code) {
			old->fingerprint = code->object.fingerprint;
			return 0;
		}
	}
	codes->size += sizeof(struct bytecode) + 2 * sizeof(struct range_node);
	TRY(vector_append(&codes->bytecodes,
			  (struct bytecode){start, code, code->object.fingerprint}));
	return range_index_add(&codes->by_instruction, start, code->object.bytecode_size + 1,
			       (uint32_t)codes->bytecodes.count - 1);
}

static int add_code(struct codes *codes, uint64_t address, struct code **added)
{
	AUTO_FREE struct code *code = calloc(1, sizeof(*code));
	if (!code)
		return -ENOMEM;
	code->address = address;
	TRY(vector_reserve(&codes->all, codes->all.count + 1));
	TRY(id_map_set(&codes->by_address, address, (uint32_t)codes->all.count));
	*added = codes->all.items[codes->all.count++] = TAKE(code);
	return 0;
}

static int load(struct codes *codes, struct code *code)
{
	uint64_t old_fingerprint = code->object.fingerprint;
	int loaded = code_object_load(codes->loader, codes->target, codes->functions, code->address,
				      &code->object);
	codes->size += sizeof(*code);
	if (loaded <= 0)
		return loaded;
	codes->size += code->object.lines.spans.capacity * sizeof(struct line_span);
	if (code->checked_at && code->object.fingerprint != old_fingerprint)
		code->valid_from = codes->now - (codes->now - code->checked_at) / REPLACED_SHARE;
	code->checked_at = code->loaded_at = codes->now;
	code->is_valid = true;
	return add_bytecode(codes, code, code->object.bytecode);
}

static int check_all(struct codes *codes, struct code *const *list, size_t count)
{
	struct remote_range ranges[CHECKS_MAX * CODE_PARTS];
	size_t size = 0;
	for (size_t i = 0; i < count; i++) {
		memcpy(ranges + i * CODE_PARTS, list[i]->object.parts,
		       sizeof(list[i]->object.parts));
		size += code_object_size(&list[i]->object);
	}
	buffer_clear(&codes->loader->bytes);
	uint8_t *bytes = buffer_room(&codes->loader->bytes, size);
	if (!bytes)
		return -ENOMEM;
	size_t left = target_read_ranges(codes->target, ranges, count * CODE_PARTS, bytes);
	for (size_t i = 0; i < count; i++) {
		/* The last samples of a process keep its names, except where those have changed
		 * before. */
		if (codes->target->is_gone) {
			list[i]->is_valid = !list[i]->valid_from;
			continue;
		}
		size = code_object_size(&list[i]->object);
		list[i]->is_valid =
			size <= left && code_object_is_in(&list[i]->object, codes->target, bytes);
		if (list[i]->is_valid)
			list[i]->checked_at = codes->now;
		if (size > left)
			break;
		bytes += size;
		left -= size;
	}
	return 0;
}

int codes_check(struct codes *codes, const uint64_t *addresses, size_t count, uint64_t time)
{
	struct code *due[CHECKS_MAX];
	size_t due_count = 0;
	for (size_t rank = 0; rank < count && due_count < CHECKS_MAX; rank++) {
		struct code *code = find_known(codes, addresses[rank]);
		if (!code || !code->is_valid || !is_due(code, (struct code_use){time, rank}))
			continue;
		size_t known = 0;
		while (known < due_count && due[known] != code)
			known++;
		if (known == due_count)
			due[due_count++] = code;
	}
	return due_count ? check_all(codes, due, due_count) : 0;
}

int codes_get(struct codes *codes, uint64_t address, struct code_use use, struct code **found)
{
	struct code *code = find_known(codes, address);
	*found = NULL;
	if (code && code->is_valid && is_due(code, use)) {
		if (!codes->may_load)
			return 0;
		TRY(check_all(codes, &code, 1));
	}
	if (!code || !code->is_valid) {
		if (!codes->may_load || codes->size >= SIZE_LIMIT ||
		    !target_may_be_pointer(address))
			return 0;
		if (!code)
			TRY(add_code(codes, address, &code));
		TRY(load(codes, code));
	}
	*found = code->is_valid ? code : NULL;
	return 0;
}

/* Finds a known copy of bytecode that holds the address, of `code` unless that is NULL. */
static const struct bytecode *find_bytecode(const struct codes *codes, const struct code *code,
					    uint64_t instruction)
{
	range_index_for_each(probe, &codes->by_instruction, instruction) {
		const struct bytecode *bytecode = &codes->bytecodes.items[probe.id];
		if (is_current(bytecode) && (!code || bytecode->code == code) &&
		    instruction - bytecode->start <= bytecode->code->object.bytecode_size)
			return bytecode;
	}
	return NULL;
}

int codes_locate(struct codes *codes, uint64_t instruction, struct code_use use,
		 struct code **found, uint32_t *offset)
{
	*found = NULL;
	const struct bytecode *bytecode =
		instruction % 2 ? NULL : find_bytecode(codes, NULL, instruction);
	struct code *code = NULL;
	if (bytecode)
		TRY(codes_get(codes, bytecode->code->address, use, &code));
	/* The check may have shown that another object has taken its place. */
	bytecode = code ? find_bytecode(codes, code, instruction) : NULL;
	if (bytecode) {
		*found = code;
		*offset = (uint32_t)(instruction - bytecode->start);
	}
	return 0;
}

int codes_search_before(struct codes *codes, uint64_t instruction, struct code_use use)
{
	struct python_target *target = codes->target;
	uint64_t type = target->types[OBJECT_CODE], end = instruction / 8 * 8;
	if (!type || !codes->may_load || instruction % 2 || !target_may_be_pointer(end))
		return 0;
	for (int pages = 0; pages < SEARCH_PAGES; pages++) {
		uint64_t words[SEARCH_PAGE / 8], start = (end - 1) / SEARCH_PAGE * SEARCH_PAGE;
		if (!target_read(target, start, words, end - start))
			return 0;
		for (size_t at = (end - start) / 8; at-- > 0;) {
			struct code *code;
			if (words[at] == type)
				return codes_get(codes, start + at * 8 - target->layout.object_type,
						 use, &code);
		}
		end = start;
	}
	return 0;
}

/* In a free-threaded 3.14, each thread runs a copy of the bytecode. The code has a list of them. */
static int learn_copy(struct codes *codes, struct code *code, uint64_t instruction)
{
	struct python_target *target = codes->target;
	uint64_t copies[COPIES_MAX];
	uint64_t list = target_read_word(target, code->address + target->layout.code_copies);
	size_t count = MIN(target_read_word(target, list), COPIES_MAX);
	if (!target_read(target, list + sizeof(uint64_t), copies, count * sizeof(*copies)))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (target_may_be_pointer(copies[i]) &&
		    instruction - copies[i] <= code->object.bytecode_size)
			return add_bytecode(codes, code, copies[i]);
	return 0;
}

int codes_find_offset(struct codes *codes, struct code *code, uint64_t instruction,
		      uint32_t *offset)
{
	*offset = (uint32_t)(instruction - code->object.bytecode);
	if (instruction - code->object.bytecode <= code->object.bytecode_size)
		return 0;
	*offset = UINT32_MAX;
	if (!codes->target->layout.code_copies)
		return 0;
	if (codes->may_load && !find_bytecode(codes, code, instruction))
		TRY(learn_copy(codes, code, instruction));
	const struct bytecode *bytecode = find_bytecode(codes, code, instruction);
	if (bytecode)
		*offset = (uint32_t)(instruction - bytecode->start);
	return 0;
}
