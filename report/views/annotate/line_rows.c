#include "report/views/annotate/rows.h"
#include "report/views/parts.h"

struct shown_line {
	const struct source_file *file;
	uint32_t line;
};

struct line_picker {
	const struct line_sums *sums;
	struct source_files *files;
	struct row_limit limit;
	struct hash_index ranks;	   /* of the function's lines that have weight */
	VECTOR(bool) is_shown;		   /* by rank */
	VECTOR(struct shown_line) context; /* the lines that have none; some may repeat */
};

static void line_picker_deinit(struct line_picker *picker)
{
	hash_index_deinit(&picker->ranks);
	vector_deinit(&picker->is_shown);
	vector_deinit(&picker->context);
}

json_t *annotate_weights(const struct line_sums *sums, uint64_t self, uint64_t total)
{
	const struct profile_tree *tree = sums->table->tree;
	uint64_t whole = sums->all.items[0].total, scale = MAX(tree->scale, 1);
	return json_pack("{so so so so so so}", "self", value_count(self), "self_percent",
			 value_percent(self, whole), "self_ns", parts_time(tree, self * scale),
			 "total", value_count(total), "total_percent", value_percent(total, whole),
			 "total_ns", parts_time(tree, total * scale));
}

/* `file` is NULL for code that has no line. */
static json_t *describe_line(const struct source_files *files, const struct source_file *file,
			     uint32_t line)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	bool has_text = file && source_files_add_line(files, file, line, &text);
	const char *contents = buffer_text(&text);
	if (text.failed)
		return NULL;
	return json_pack("{so so ss?}", "file", value_text(file ? file->name : NULL), "line",
			 value_measured(file, line), "text", has_text ? contents : NULL);
}

/* The row of a line, with those of what was inlined there. Levels are limited, and so is the depth.
 */
static json_t *line_row(const struct line_picker *picker, const struct line_sum *sum)
{
	struct source_file *file = NULL;
	if (sum->line &&
	    source_files_open(picker->files, sum->frame, sum->file, sum->line, &file) < 0)
		return NULL;
	AUTO_VALUE json_t *row = value_join(describe_line(picker->files, file, sum->line),
					    annotate_weights(picker->sums, sum->self, sum->total));
	json_t *inlined = value_add_array(row, "inlined");
	for (size_t i = 0; i < MIN(sum->child_count, picker->limit.count); i++) {
		const struct line_sum *inner = line_sums_child(picker->sums, sum, i);
		if (inner->total < picker->limit.least)
			continue;
		json_t *name = json_pack("{so}", "function", value_text(inner->function->function));
		if (value_append(inlined, value_join(name, line_row(picker, inner))) < 0)
			return NULL;
	}
	return inlined ? TAKE(row) : NULL;
}

static const struct line_sum *line_at_rank(const struct line_picker *picker, size_t rank)
{
	return line_sums_child(picker->sums, &picker->sums->all.items[0], rank);
}

static int show_neighbour(struct line_picker *picker, const struct source_file *file, uint32_t line)
{
	hash_index_for_each(probe, &picker->ranks, hash_pair((uintptr_t)file->name, line)) {
		const struct line_sum *sum = line_at_rank(picker, probe.id);
		if (sum->file == file->name && sum->line == line) {
			picker->is_shown.items[probe.id] = true;
			return 0;
		}
	}
	return vector_append(&picker->context, (struct shown_line){file, line});
}

static int show_with_context(struct line_picker *picker, size_t rank)
{
	const struct line_sum *sum = line_at_rank(picker, rank);
	picker->is_shown.items[rank] = true;
	if (!sum->line)
		return 0;
	struct source_file *file;
	uint32_t definition;
	TRY(source_files_open(picker->files, sum->frame, sum->file, sum->line, &file));
	TRY(source_find_definition(picker->files->profile, sum->frame, sum->level, sum->file,
				   &definition));
	struct line_range range = source_context(sum->line, definition);
	for (uint64_t line = range.first; line <= MIN(range.last, UINT32_MAX); line++)
		TRY(show_neighbour(picker, file, (uint32_t)line));
	return 0;
}

static int compare_shown(const void *first, const void *second)
{
	const struct shown_line *a = first, *b = second;
	return strcmp(a->file->name, b->file->name) ?: COMPARE(a->line, b->line);
}

static int add_context_rows(struct line_picker *picker, json_t *rows)
{
	vector_sort(&picker->context, compare_shown);
	vector_for_each(shown, &picker->context) {
		if (shown > picker->context.items && !compare_shown(shown - 1, shown))
			continue;
		AUTO_VALUE json_t *row =
			value_join(describe_line(picker->files, shown->file, shown->line),
				   annotate_weights(picker->sums, 0, 0));
		TRY(value_set(row, "inlined", json_array()));
		if (value_at(row, "text"))
			TRY(value_append(rows, TAKE(row)));
	}
	return 0;
}

static json_t *describe_file(const struct source_file *file)
{
	static const char *const statuses[] = {
		[SOURCE_FILE_MISSING] = "missing",	 [SOURCE_FILE_READ] = "read",
		[SOURCE_FILE_EMBEDDED] = "embedded",	 [SOURCE_FILE_UNREADABLE] = "unreadable",
		[SOURCE_FILE_NOT_SOURCE] = "not-source", [SOURCE_FILE_TOO_LARGE] = "too-large",
		[SOURCE_FILE_UNTRUSTED] = "untrusted",	 [SOURCE_FILE_NO_FILE] = "no-file",
	};
	static const char *const checks[TEXT_CHECK_COUNT] = {
		[TEXT_UNCHECKED] = "unchecked", [TEXT_VERIFIED] = "verified",
		[TEXT_OLDER] = "older",		[TEXT_NEWER] = "newer",
		[TEXT_DIFFERENT] = "different",
	};
	return json_pack("{so so ss sb ss? ss?}", "file", value_text(file->name), "path",
			 value_text(file->path), "status", statuses[file->status], "embedded",
			 file->status == SOURCE_FILE_EMBEDDED, "check",
			 source_file_has_text(file) ? checks[file->check] : NULL, "problem",
			 source_file_problem(file));
}

int annotate_add_lines(const struct line_sums *sums, struct source_files *files,
		       struct row_limit limit, json_t *result)
{
	CLEANUP(line_picker_deinit) struct line_picker picker = {sums, files, .limit = limit};
	const struct line_sum *function = &sums->all.items[0];
	size_t count = line_sums_has_lines(sums, function) ? function->child_count : 0;
	TRY(vector_resize(&picker.is_shown, count));
	for (uint32_t rank = 0; rank < count; rank++) {
		const struct line_sum *sum = line_at_rank(&picker, rank);
		TRY(hash_index_add(&picker.ranks, hash_pair((uintptr_t)sum->file, sum->line),
				   rank));
	}
	for (size_t rank = 0; rank < MIN(count, limit.count); rank++)
		if (!rank || line_at_rank(&picker, rank)->total >= limit.least)
			TRY(show_with_context(&picker, rank));
	json_t *rows = value_add_array(result, "lines");
	size_t weighted = 0;
	for (size_t rank = 0; rank < count; rank++) {
		weighted += line_at_rank(&picker, rank)->total > 0;
		if (picker.is_shown.items[rank])
			TRY(value_append(rows, line_row(&picker, line_at_rank(&picker, rank))));
	}
	TRY(add_context_rows(&picker, rows));
	TRY(value_set(result, "line_count", value_count(weighted)));
	json_t *sources = value_add_array(result, "sources");
	vector_for_each(file, &files->all)
		TRY(value_append(sources, describe_file(*file)));
	return rows && sources ? 0 : -ENOMEM;
}
