#include "report/analysis/annotate/listing.h"

#include "report/analysis/annotate/loops.h"
#include "symbol/code.h"

enum {
	FUNCTION_BYTES_MAX = 1 << 20
};

struct site {
	struct event_frame frame;
	const struct address_sum *sum;
};

struct lister {
	struct listing *listing;
	const struct profile *profile;
	VECTOR(struct site) sites; /* by module and address */
	VECTOR(const char *) raws; /* the function's symbols: one for each instance of a generic */
	uint32_t module;	   /* the one that the next two are for */
	struct module_code *code;
	struct disassembler *disassembler; /* NULL if the module's code cannot be shown */
	struct buffer bytes;
	struct buffer text;
};

static void close_module(struct lister *lister)
{
	module_code_destroy(TAKE(lister->code));
	disassembler_destroy(TAKE(lister->disassembler));
}

static void lister_deinit(struct lister *lister)
{
	close_module(lister);
	vector_deinit(&lister->sites);
	vector_deinit(&lister->raws);
	buffer_deinit(&lister->bytes);
	buffer_deinit(&lister->text);
}

static void explain(struct lister *lister, enum code_status status)
{
	struct error *why = &lister->listing->absence;
	const struct recording *recording = lister->profile->recording;
	const struct event_module *module =
		lister->module ? recording_module(recording, lister->module) : NULL;
	const char *remedy = "name a folder with the recorded build in --debug-dir";
	if (!module || status == CODE_NO_IDENTITY)
		error_format(why, "the input does not say which build of which file it is in");
	else if (module->flags & MODULE_PYTHON)
		error_format(why, "it is Python code, which an interpreter runs");
	else if (status == CODE_GENERATED)
		error_format(why, "it was generated at run time, and a recording holds no code");
	else if (status == CODE_IN_KERNEL && strcmp(module->path, "[kernel]") != 0)
		error_format(
			why,
			"it is in a kernel module, whose code is linked only when it is loaded");
	else if (status == CODE_IN_KERNEL)
		error_format(
			why,
			"it is in the kernel, whose code is read only from its vmlinux; name that file's folder in --debug-dir");
	else if (module->kind == MODULE_VDSO)
		error_format(why, "it is in the vdso of another kernel than this machine's");
	else if (status == CODE_OTHER_BUILD)
		error_format(why, "%s is not the build that was recorded; %s", module->path,
			     remedy);
	else if (module->flags & MODULE_PACKED)
		error_format(why,
			     "a copy does not lead to the files of this machine, such as %s; %s",
			     module->path, remedy);
	else
		error_format(why, "%s is missing; %s", module->path, remedy);
}

static int open_module(struct lister *lister, uint32_t module)
{
	close_module(lister);
	lister->module = module;
	enum code_status status;
	TRY(module_code_open(lister->profile->recording->symbolizer, module, &lister->code,
			     &status));
	if (status != CODE_FOUND) {
		explain(lister, status);
		return 0;
	}
	int result = disassembler_create(module_code_machine(lister->code), &lister->disassembler,
					 &lister->listing->absence);
	return result == -ENOTSUP ? 0 : result;
}

/* Adds " <name>" to the text of an instruction that leads out of the function. */
static int name_target(struct lister *lister, const struct decoded *is, struct object_extent extent)
{
	struct buffer *text = &lister->text;
	size_t plain_size = text->size;
	buffer_add_text(text, " <");
	size_t opened_size = text->size;
	bool leaves =
		is->flow == FLOW_CALL || is->target < extent.start || is->target >= extent.end;
	if (is->target && leaves)
		TRY(module_code_add_name(lister->code, is->target, text));
	if (is->referent)
		TRY(module_code_add_slot_name(lister->code, is->referent, text));
	if (text->size == opened_size)
		text->size = plain_size;
	else
		buffer_add_u8(text, '>');
	return 0;
}

static int decode(struct lister *lister, struct object_extent extent)
{
	struct listing *listing = lister->listing;
	TRY(module_code_read(lister->code, extent, &lister->bytes));
	for (size_t at = 0; at < lister->bytes.size;) {
		struct instruction added = {lister->module, .address = extent.start + at};
		buffer_clear(&lister->text);
		added.is = disassembler_next(lister->disassembler, lister->bytes.bytes + at,
					     lister->bytes.size - at, added.address, &lister->text);
		TRY(name_target(lister, &added.is, extent));
		added.text = string_pool_copy(&listing->strings, buffer_text(&lister->text));
		TRY(added.text ? buffer_status(&lister->text) : -ENOMEM);
		TRY(vector_append(&listing->instructions, added));
		at += added.is.size;
	}
	return 0;
}

static bool has_raw(const struct lister *lister, const char *raw)
{
	vector_for_each(known, &lister->raws)
		if (*known == raw)
			return true;
	return false;
}

static int note_raw(struct lister *lister, const struct address_sum *sum)
{
	const char *raw = profile_frame_label(lister->profile, sum->frame, sum->level)->raw;
	return has_raw(lister, raw) ? 0 : vector_append(&lister->raws, raw);
}

/* Gives whether the instruction belongs to the function that `site` is in, or -ENOMEM. */
static int locate(struct lister *lister, const struct site *site, struct instruction *instruction)
{
	const struct profile *profile = lister->profile;
	const struct event_frame frame = {.module = lister->module,
					  .address = instruction->address};
	struct symbol_resolution found;
	TRY(symbolizer_locate(profile->recording->symbolizer, &frame, UINT64_MAX, &found));
	instruction->holder = profile_frame_label(profile, site->sum->frame, 0)->name;
	instruction->file = instruction->inlined = "";
	uint32_t level = found.count - 1;
	while (level && !has_raw(lister, found.levels[level].raw))
		level--;
	if (!level && site->sum->level && !has_raw(lister, found.levels[0].raw))
		return false;
	instruction->file = found.levels[level].file;
	instruction->line = found.levels[level].line;
	if (level + 1 < found.count)
		instruction->inlined = found.levels[found.count - 1].name;
	return true;
}

static int give_up(struct listing *listing, const char *reason)
{
	error_format(&listing->absence, "%s", reason);
	return 0;
}

/* Lists the code around the site numbered `*next`, and moves past all the sites in it. */
static int add_piece(struct lister *lister, size_t *next)
{
	struct listing *listing = lister->listing;
	const struct site *site = &lister->sites.items[*next];
	struct object_extent extent;
	TRY(module_code_extent(lister->code, site->frame.address, &extent));
	if (site->frame.address < extent.start || site->frame.address >= extent.end)
		return give_up(
			listing,
			"neither symbols nor unwind tables say where its code begins and ends");
	if (site->frame.address - extent.start >= FUNCTION_BYTES_MAX)
		return give_up(listing, "only the first MiB of a function is decoded");
	extent.end = extent.start + MIN(extent.end - extent.start, FUNCTION_BYTES_MAX);
	size_t first = listing->instructions.count;
	TRY(decode(lister, extent));
	size_t count = listing->instructions.count - first;
	struct instruction *piece = count ? listing->instructions.items + first : NULL;
	if (!piece || instructions_find(piece, count, site->frame.address) == count) {
		listing->instructions.count = first;
		return give_up(listing,
			       "its file lacks that code, or has changed since it was opened");
	}
	TRY(loops_mark(piece, count));
	for (; *next < lister->sites.count; ++*next) {
		const struct site *inside = &lister->sites.items[*next];
		size_t at = instructions_find(piece, count, inside->frame.address);
		if (inside->frame.module != lister->module || at == count)
			break;
		piece[at].self += inside->sum->self;
		piece[at].total += inside->sum->total;
	}
	listing->instructions.count = first;
	listing->has_code = true;
	for (size_t i = 0; i < count; i++) {
		int belongs = locate(lister, site, &piece[i]);
		TRY(belongs);
		if (belongs || piece[i].total)
			listing->instructions.items[listing->instructions.count++] = piece[i];
	}
	return 0;
}

/* Weight whose code cannot be read still gets a row, so that the rows add up. */
static int add_bare_site(struct lister *lister, const struct site *site)
{
	return vector_append(&lister->listing->instructions,
			     (struct instruction){site->frame.module, site->frame.address,
						  .text = "", .holder = "", .file = "",
						  .inlined = "", .self = site->sum->self,
						  .total = site->sum->total});
}

static int compare_sites(const void *first, const void *second)
{
	const struct site *a = first, *b = second;
	return COMPARE(a->frame.module, b->frame.module)
		       ?: COMPARE(a->frame.address, b->frame.address);
}

int listing_build(struct listing *listing, const struct line_sums *sums)
{
	const struct profile *profile = sums->table->profile;
	CLEANUP(lister_deinit) struct lister lister = {listing, .profile = profile};
	vector_for_each(sum, &sums->addresses) {
		struct site site = {.sum = sum};
		profile_frame(profile, sum->frame, &site.frame);
		TRY(vector_append(&lister.sites, site));
		TRY(note_raw(&lister, sum));
	}
	vector_sort(&lister.sites, compare_sites);
	for (size_t next = 0; next < lister.sites.count;) {
		size_t at = next;
		const struct site *site = &lister.sites.items[at];
		if (!at || site->frame.module != lister.module)
			TRY(open_module(&lister, site->frame.module));
		if (lister.disassembler)
			TRY(add_piece(&lister, &next));
		if (next == at)
			TRY(add_bare_site(&lister, &lister.sites.items[next++]));
	}
	if (!listing->has_code)
		listing->instructions.count = 0;
	return 0;
}

void listing_deinit(struct listing *listing)
{
	vector_deinit(&listing->instructions);
	string_pool_deinit(&listing->strings);
}
