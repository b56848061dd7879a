/* The `annotate` view: one function's weight by source line, and by instruction. */
#include "report/views/annotate/annotate.h"

#include "profile/python.h"
#include "report/analysis/owners.h"
#include "report/views/annotate/rows.h"
#include "report/views/annotate/text.h"
#include "report/views/function_rows.h"
#include "report/views/view.h"

enum {
	USUAL_ROWS = 20,
	MINOR_PART = 100, /* text leaves out a row with under a 100th of the function's weight */
	USUAL_OTHERS = 5,
};

#define SKID_OF_LINES \
	"A sample often lands just after the slow instruction (skid), which may be on another line."
#define SKID_OF_INSTRUCTIONS                                                                       \
	"A sample often lands an instruction or more after the one that took the time (skid), so " \
	"look just above a hot one, and at the end of its loop if it is the first."

/*
 * Gives the id of the first function that the summary would list, or 0 or -ENOMEM. An interpreter's
 * start or end is no function of the script's, so it is passed over.
 */
static int find_first_owner(const struct function_table *table)
{
	AUTO_VECTOR struct owner_list owners = {0};
	TRY(owner_list_build(&owners, table));
	vector_for_each(owner, &owners.sums)
		if (!owner->helper && owner->function &&
		    !python_label_is_phase(table->by_id.items[owner->function].label))
			return (int)owner->function;
	return 0;
}

int annotate_has_source(const struct function_table *table)
{
	int id = find_first_owner(table);
	if (id <= 0)
		return id;
	struct line_sum place;
	TRY(line_sums_probe(table->profile, table->by_id.items[id].label, &place));
	if (!place.line)
		return false;
	CLEANUP(source_files_deinit) struct source_files files = {table->profile, .offline = true};
	struct source_file *file;
	TRY(source_files_open(&files, place.frame, place.file, place.line, &file));
	return source_file_has_text(file);
}

static int choose_functions(const struct report *report, const struct function_rows *rows,
			    struct function_list *chosen, struct error *error)
{
	const char *name = report->options->function;
	int id = name ? 0 : find_first_owner(&rows->table);
	TRY(id);
	return id ? vector_append(&chosen->sums, rows->table.by_id.items[id])
		  : function_rows_choose(rows, name, chosen, error);
}

static bool totals_exceed_function(const struct line_sums *sums)
{
	const struct line_sum *function = &sums->all.items[0];
	uint64_t by_line = 0, by_address = 0;
	for (size_t i = 0; i < function->child_count; i++)
		by_line += line_sums_child(sums, function, i)->exact.total;
	vector_for_each(sum, &sums->addresses)
		by_address += sum->exact.total;
	return MAX(by_line, by_address) > function->exact.total;
}

static int add_functions(const struct report *report, const struct function_rows *rows,
			 const struct function_list *chosen, const struct line_sums *sums,
			 json_t *result)
{
	bool exceeds = totals_exceed_function(sums);
	TRY(value_set(result, "function",
		      value_join(function_rows_row(rows, &chosen->sums.items[0]),
				 json_pack("{sb sb}", "recursive", exceeds && sums->has_recursion,
					   "wakes_itself", exceeds && !sums->has_recursion))));
	json_t *others = value_add_array(result, "other_functions");
	for (size_t i = 1; i < chosen->sums.count && i <= report_limit(report, USUAL_OTHERS); i++)
		TRY(value_append(others, function_rows_row(rows, &chosen->sums.items[i])));
	return others ? value_set(result, "other_function_count",
				  value_count(chosen->sums.count - 1))
		      : -ENOMEM;
}

/* What would give the function lines; NULL if nothing would. */
static const char *remedy_for_lines(const struct profile *profile,
				    const struct profile_label *label)
{
	const struct event_module *module =
		label->module ? recording_module(profile->recording, label->module) : NULL;
	if (!module || module->flags & MODULE_NAMES_FINAL)
		return NULL;
	if (module->kind == MODULE_KERNEL)
		return "name the folder of the kernel's debug files in --debug-dir";
	if (module->kind == MODULE_PROGRAM || module->kind == MODULE_LIBRARY)
		return "build it with -g and record again, or name the folder of its debug files in --debug-dir";
	return NULL;
}

static int refuse(const struct report *report, const struct line_sums *sums,
		  const struct listing *listing, struct error *error)
{
	const struct profile_label *label = sums->all.items[0].function;
	if (!label->raw || label->kind == LABEL_MARKER)
		return error_set(error, ENODATA, "%s is not a function; --view top lists them",
				 label->name);
	bool wants_code = report->options->instructions;
	const char *remedy = remedy_for_lines(&report->profile, label);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "%.300s has no line information", label->name);
	if (wants_code)
		buffer_printf(&text, ", and no instructions: %s", listing->absence.message);
	else if (remedy)
		buffer_printf(&text, "; %s", remedy);
	else
		buffer_printf(&text, ", because %s",
			      label->kind == LABEL_JIT ? "its runtime gave only its name"
						       : "the input gives only its name");
	if (listing->has_code)
		buffer_add_text(&text, ". --asm shows its instructions without that");
	else if (!remedy)
		buffer_add_text(&text, "; --view callers shows what it calls");
	TRY(buffer_status(&text));
	return error_set(error, ENODATA, "%s", buffer_text(&text));
}

/* The source of a library that was inlined is seldom at hand, so that gets no warning. */
static int warn_of_source(struct report *report, const struct line_sums *sums,
			  const struct source_files *files)
{
	const struct line_sum *function = &sums->all.items[0];
	vector_for_each(item, &files->all) {
		const struct source_file *file = *item;
		bool is_wanted = source_file_has_text(file);
		for (size_t i = 0; i < function->child_count; i++)
			is_wanted |= line_sums_child(sums, function, i)->file == file->name;
		if (is_wanted && source_file_problem(file))
			TRY(profile_warnings_advise(&report->warnings, source_file_remedy(file),
						    "%s %s", file->path ?: file->name,
						    source_file_problem(file)));
	}
	return 0;
}

static int warn_of_code(struct report *report, const struct profile_label *function,
			const struct listing *listing)
{
	struct profile_warnings *warnings = &report->warnings;
	if (*listing->absence.message)
		TRY(profile_warnings_add(warnings, "%s has no instructions%s: %s", function->name,
					 listing->has_code ? " for some of its weight" : "",
					 listing->absence.message));
	if (listing->has_code && function->kind == LABEL_KERNEL)
		TRY(profile_warnings_add(
			warnings,
			"the kernel patches its code at boot, so some instructions may have been others"));
	size_t unknown = 0;
	vector_for_each(instruction, &listing->instructions)
		unknown += instruction->is.is_unknown;
	return unknown ? profile_warnings_add(
				 warnings,
				 "this version of Capstone does not know %zu of the instructions, which are shown as bytes",
				 unknown)
		       : 0;
}

/* Reading lines and code may have opened more files than naming the frames did. */
static int warn_of_files(struct report *report)
{
	const char *warning;
	for (size_t i = report->profile.naming_notes.count;
	     (warning = symbolizer_warning(report->recording.symbolizer, i)); i++)
		TRY(profile_warnings_add(&report->warnings, "%s", warning));
	return 0;
}

static int compute_annotate(struct report *report, json_t *result, struct error *error)
{
	CLEANUP(function_rows_deinit) struct function_rows rows = {0};
	AUTO_VECTOR struct function_list chosen = {0};
	TRY(function_rows_build(&rows, report, &report->options->shared.query, result, error));
	TRY(choose_functions(report, &rows, &chosen, error));
	CLEANUP(line_sums_deinit) struct line_sums sums = {0};
	TRY(line_sums_build(&sums, &rows.table,
			    &(struct function_list){{chosen.sums.items, 1, 1}}));
	TRY(add_functions(report, &rows, &chosen, &sums, result));

	const struct line_sum *function = &sums.all.items[0];
	bool has_lines = line_sums_has_lines(&sums, function);
	bool wants_code = report->options->instructions;
	CLEANUP(listing_deinit) struct listing listing = {0};
	if (wants_code || !has_lines)
		TRY(listing_build(&listing, &sums));
	TRY(warn_of_files(report));
	if (!has_lines && !(wants_code && listing.has_code))
		return refuse(report, &sums, &listing, error);

	struct row_limit limit = {report_limit(report, SIZE_MAX), 0};
	if (report->as_text && !report->options->limit)
		limit = (struct row_limit){USUAL_ROWS,
					   (function->total + MINOR_PART - 1) / MINOR_PART};
	CLEANUP(source_files_deinit) struct source_files files = {.profile = &report->profile};
	TRY(annotate_add_lines(&sums, &files, limit, result));
	TRY(warn_of_source(report, &sums, &files));
	enum label_kind kind = function->function->kind;
	bool may_skid = kind != LABEL_JIT && kind != LABEL_PYTHON &&
			profile_weight_is_sampled(rows.tree.query.weight);
	TRY(value_set(result, "skid",
		      value_text(listing.has_code ? SKID_OF_INSTRUCTIONS
				 : may_skid	  ? SKID_OF_LINES
						  : NULL)));
	if (!wants_code)
		return 0;
	TRY(annotate_add_instructions(&sums, &listing, limit, result));
	return warn_of_code(report, function->function, &listing);
}

const struct view view_annotate = {
	.name = "annotate",
	.purpose = "a function's weight by source line, and with --asm by instruction",
	.compute = compute_annotate,
	.print = annotate_print,
};
