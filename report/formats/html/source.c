#include "report/analysis/annotate/line_sums.h"
#include "report/formats/html/viewer.h"

/* These keep the pane's data to about 100 KB. */
enum {
	FUNCTIONS_MAX = 400,
	FUNCTION_LINES_MAX = 100,
	VIEW_LINES_MAX = 3000,
	PAGE_LINES_MAX = 12000,
	MINOR_FUNCTION_PART = 2000, /* of the view's weight */
	MINOR_INLINED_PART = 100,   /* of the function's */
	SELF_FACTOR = 8, /* how much more a function's self weight counts for its place */
};

static int add_json_part(struct viewer *viewer, const char *name, const json_t *value)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
	return text ? part_add_bytes(&viewer->parts, name, text, strlen(text)) : -ENOMEM;
}

/* Gives the index of the line's file, which it embeds if that was asked for. Or gives -ENOMEM. */
static int add_file(struct viewer *viewer, const struct line_sum *sum)
{
	struct viewer_source *source = &viewer->source;
	struct source_file *file = NULL;
	if (viewer->report->options->embed_source)
		TRY(excerpts_add(&source->excerpts, sum->frame, sum->level, sum->file, sum->line,
				 &file));
	uint64_t key = file ? (uintptr_t)file : (uintptr_t)sum->file;
	const uint32_t *known = id_map_find(&source->file_ids, key);
	if (known)
		return (int)*known;
	const char *name =
		file && source_file_has_text(file) ? file->path ?: file->name : basename(sum->file);
	TRY(id_map_set(&source->file_ids, key, (uint32_t)json_array_size(source->files)));
	TRY(value_append(source->files, json_pack("{so s{}}", "name", value_text(name), "text")));
	return (int)json_array_size(source->files) - 1;
}

static int add_context(const struct viewer *viewer, const struct line_sum *sum, json_t *row)
{
	uint32_t definition;
	if (!viewer->report->options->embed_source || !sum->line)
		return 0;
	TRY(source_find_definition(&viewer->report->profile, sum->frame, sum->level, sum->file,
				   &definition));
	struct line_range range = source_context(sum->line, definition);
	TRY(value_append(row, value_count(range.first)));
	return value_append(row, value_count(range.last));
}

static int add_lines(struct viewer *viewer, const struct line_sums *sums,
		     const struct line_sum *function, const struct line_sum *parent, json_t *rows)
{
	uint64_t least = parent == function ? 1 : MAX(function->total / MINOR_INLINED_PART, 1);
	for (size_t i = 0; i < MIN(parent->child_count, FUNCTION_LINES_MAX); i++) {
		const struct line_sum *sum = line_sums_child(sums, parent, i);
		if (sum->total < least)
			continue;
		int file = sum->line ? add_file(viewer, sum) : 0;
		TRY(file);
		json_t *row = json_pack("[iooo[]]", file, value_count(sum->line),
					value_count(sum->self), value_count(sum->total));
		TRY(value_append(rows, row));
		viewer->source.line_count++;
		TRY(add_lines(viewer, sums, function, sum, json_array_get(row, 4)));
		TRY(parent == function ? add_context(viewer, sum, row)
				       : value_append(row, value_text(sum->function->function)));
	}
	return 0;
}

static int add_function(struct viewer *viewer, const struct line_sums *sums,
			const struct function_sum *sum, const struct line_sum *function,
			json_t *list)
{
	uint32_t label;
	TRY(viewer_labels_add(&viewer->labels, sum->label, sum->module, &label));
	size_t unlisted = function->child_count - MIN(function->child_count, FUNCTION_LINES_MAX);
	json_t *row = json_pack("[ooo[]o]", value_count(label), value_count(function->self),
				value_count(function->total), value_count(unlisted));
	TRY(value_append(list, row));
	return add_lines(viewer, sums, function, function, json_array_get(row, 3));
}

static int compare_functions(const void *first, const void *second)
{
	const struct function_sum *a = first, *b = second;
	return COMPARE((double)b->self * SELF_FACTOR + (double)b->total,
		       (double)a->self * SELF_FACTOR + (double)a->total)
		       ?: COMPARE(a->id, b->id);
}

static int choose_functions(const struct function_table *table, const bool *has_lines,
			    struct function_list *chosen)
{
	uint64_t least = table->tree->nodes.items[0].total / MINOR_FUNCTION_PART;
	vector_for_each(sum, &table->all.sums)
		if (sum->total >= least && has_lines[sum->label->module])
			TRY(vector_append(&chosen->sums, *sum));
	vector_sort(&chosen->sums, compare_functions);
	chosen->sums.count = MIN(chosen->sums.count, FUNCTIONS_MAX);
	return 0;
}

int viewer_add_lines(struct viewer *viewer, const struct profile_tree *tree, size_t view)
{
	const struct profile *profile = &viewer->report->profile;
	struct viewer_source *source = &viewer->source;
	/* With --lines each line is a function of its own, and the graph shows them. */
	if (profile->naming->lines)
		return 0;
	AUTO_FREE bool *has_lines = calloc(profile->recording->modules.count + 1, sizeof(bool));
	/* --no-inline spares the time that debug info takes, unless lines are asked for. */
	bool only_python = profile->naming->no_inline && !viewer->report->options->embed_source;
	int has_any =
		has_lines ? line_sums_probe_modules(profile, only_python, has_lines) : -ENOMEM;
	if (has_any <= 0)
		return has_any;
	if (!source->files) {
		source->excerpts.files = (struct source_files){profile, .to_embed = true};
		source->files = json_array();
	}
	CLEANUP(function_table_deinit) struct function_table table = {0};
	AUTO_VECTOR struct function_list chosen = {0};
	CLEANUP(line_sums_deinit) struct line_sums sums = {0};
	TRY(function_table_build(&table, profile, tree, FUNCTIONS_ALL));
	TRY(choose_functions(&table, has_lines, &chosen));
	TRY(line_sums_build(&sums, &table, &chosen));
	AUTO_VALUE json_t *list = json_array();
	size_t end = MIN(source->line_count + VIEW_LINES_MAX, PAGE_LINES_MAX);
	for (size_t i = 0; i < chosen.sums.count && source->line_count < end; i++)
		if (line_sums_has_lines(&sums, &sums.all.items[i]))
			TRY(add_function(viewer, &sums, &chosen.sums.items[i], &sums.all.items[i],
					 list));
	char name[32];
	(void)snprintf(name, sizeof(name), "lines-%zu", view);
	return add_json_part(viewer, name, list);
}

/* Puts each embedded line under its file. */
static int add_texts(struct viewer_source *source)
{
	const struct line_texts *texts = &source->excerpts.texts;
	CLEANUP(id_map_deinit) struct id_map ids = {0}; /* of files, by their first lines */
	vector_for_each(item, &source->excerpts.files.all) {
		const struct source_file *file = *item;
		uint32_t id = *id_map_find(&source->file_ids, (uintptr_t)file);
		TRY(value_set(json_array_get(source->files, id), "problem",
			      value_text(source_file_problem(file))));
		TRY(id_map_set(&ids, (uintptr_t)line_texts_find(texts, file->module, file->name, 0),
			       id));
	}
	vector_for_each(line, &texts->lines) {
		uint32_t id = *id_map_find(
			&ids, (uintptr_t)line_texts_find(texts, line->module, line->file, 0));
		char number[16];
		(void)snprintf(number, sizeof(number), "%u", line->line);
		TRY(value_set(value_at(json_array_get(source->files, id), "text"), number,
			      json_string(line->text)));
	}
	return 0;
}

int viewer_finish_source(struct viewer *viewer)
{
	struct report *report = viewer->report;
	struct viewer_source *source = &viewer->source;
	if (report->options->embed_source)
		TRY(excerpts_describe(&source->excerpts, &report->embedded, &report->warnings));
	if (!source->line_count)
		return 0;
	TRY(add_texts(source));
	TRY(value_set(viewer->about, "hasLines", json_true()));
	TRY(value_set(viewer->about, "embedsSource", json_boolean(report->options->embed_source)));
	return add_json_part(viewer, "sources", source->files);
}

void viewer_source_deinit(struct viewer_source *source)
{
	json_decref(source->files);
	id_map_deinit(&source->file_ids);
	excerpts_deinit(&source->excerpts);
}
