#include "report/analysis/annotate/excerpts.h"

#include "profile/matcher.h"

enum {
	EMBEDDED_BYTES_MAX = 16 << 20
};

int excerpts_add(struct excerpts *excerpts, uint32_t frame, uint32_t level, const char *name,
		 uint32_t line, struct source_file **opened)
{
	TRY(source_files_open(&excerpts->files, frame, name, line, opened));
	const struct source_file *file = *opened;
	if (!source_file_has_text(file))
		return 0;
	uint32_t definition;
	TRY(source_find_definition(excerpts->files.profile, frame, level, name, &definition));
	struct line_range range = source_context(line, definition);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (uint64_t at = range.first; at <= MIN(range.last, UINT32_MAX); at++) {
		buffer_clear(&text);
		if (line_texts_find(&excerpts->texts, file->module, name, (uint32_t)at) ||
		    !source_files_add_line(&excerpts->files, file, (uint32_t)at, &text))
			continue;
		excerpts->size += text.size;
		excerpts->is_full = excerpts->size > EMBEDDED_BYTES_MAX;
		if (excerpts->is_full)
			break;
		const struct event_line_text added = {file->module, name, (uint32_t)at,
						      buffer_text(&text), file->check};
		TRY(buffer_status(&text));
		TRY(line_texts_add(&excerpts->texts, &added));
	}
	return 0;
}

static int add_frame(struct excerpts *excerpts, uint32_t id)
{
	const struct profile *profile = excerpts->files.profile;
	struct event_frame frame;
	struct symbol_resolution found;
	uint64_t time = profile_frame(profile, id, &frame);
	TRY(symbolizer_locate(profile->recording->symbolizer, &frame, time, &found));
	for (uint32_t i = 0; i < found.count; i++) {
		struct source_file *file;
		if (found.levels[i].line && *found.levels[i].file)
			TRY(excerpts_add(excerpts, id, i, found.levels[i].file,
					 found.levels[i].line, &file));
	}
	return 0;
}

int excerpts_add_all(struct excerpts *excerpts, bool with_wakers)
{
	const struct profile *profile = excerpts->files.profile;
	CLEANUP(profile_matcher_deinit) struct profile_matcher matcher = {0};
	AUTO_VECTOR VECTOR(bool) stacks = {0}, frames = {0};
	TRY(profile_matcher_init(&matcher, profile));
	TRY(vector_resize(&stacks, profile->stack_count + 1));
	TRY(vector_resize(&frames, profile->frame_names.count));
	vector_for_each(entry, &profile->entries)
		if (profile_matcher_keeps(&matcher, entry->thread, entry->state, entry->stack,
					  with_wakers ? entry->waker.stack : 0))
			stacks.items[entry->stack] = stacks.items[entry->waker.stack] = true;
	for (uint32_t id = profile->stack_count; id; id--) {
		const struct table_stack *stack = profile_stack(profile, id);
		if (!stacks.items[id])
			continue;
		stacks.items[stack->parent] = true;
		if (!frames.items[stack->frame])
			TRY(add_frame(excerpts, stack->frame));
		frames.items[stack->frame] = true;
	}
	/* A file may have proved too short only after some of its lines were taken. */
	vector_for_each(file, &excerpts->files.all)
		for (size_t i = 0;
		     (*file)->check == TEXT_DIFFERENT && i < excerpts->texts.lines.count; i++) {
			struct event_line_text *line = &excerpts->texts.lines.items[i];
			if (line->module == (*file)->module && !strcmp(line->file, (*file)->name))
				line->check = TEXT_DIFFERENT;
		}
	return 0;
}

/* Gives the number of lines of each file, at the file's index. */
static int count_lines(const struct excerpts *excerpts, id_list *counts)
{
	const struct line_texts *texts = &excerpts->texts;
	AUTO_VECTOR id_list by_first_line = {0};
	TRY(vector_resize(&by_first_line, texts->lines.count));
	vector_for_each(line, &texts->lines)
		by_first_line.items[line_texts_find(texts, line->module, line->file, 0) -
				    texts->lines.items]++;
	vector_for_each(file, &excerpts->files.all) {
		const struct event_line_text *first =
			line_texts_find(texts, (*file)->module, (*file)->name, 0);
		TRY(vector_append(counts,
				  first ? by_first_line.items[first - texts->lines.items] : 0));
	}
	return 0;
}

/* Libraries often have lines and no source, so files that are absent for one reason share a
 * warning. */
static int warn_of_absent(const struct excerpts *excerpts, enum source_file_status status,
			  struct profile_warnings *warnings)
{
	const struct source_file *first = NULL;
	size_t count = 0;
	vector_for_each(file, &excerpts->files.all)
		if ((*file)->status == status && !count++)
			first = *file;
	if (!count)
		return 0;
	return profile_warnings_advise(
		warnings, source_file_remedy(first), "%zu source %s %s %s", count,
		count == 1 ? "file is not embedded:" : "files are not embedded. For one,",
		first->name, source_file_problem(first));
}

int excerpts_describe(const struct excerpts *excerpts, struct profile_warnings *listing,
		      struct profile_warnings *warnings)
{
	AUTO_VECTOR id_list counts = {0};
	TRY(count_lines(excerpts, &counts));
	for (size_t i = 0; i < counts.count; i++) {
		const struct source_file *file = excerpts->files.all.items[i];
		if (!counts.items[i])
			continue;
		const char *path = file->path ?: file->name;
		TRY(profile_warnings_add(listing, "embedded %u %s of %s", counts.items[i],
					 counts.items[i] == 1 ? "line" : "lines", path));
		if (source_file_problem(file))
			TRY(profile_warnings_add(warnings, "%s %s", path,
						 source_file_problem(file)));
	}
	TRY(warn_of_absent(excerpts, SOURCE_FILE_UNTRUSTED, warnings));
	TRY(warn_of_absent(excerpts, SOURCE_FILE_MISSING, warnings));
	for (enum source_file_status status = SOURCE_FILE_UNREADABLE;
	     status <= SOURCE_FILE_TOO_LARGE; status++)
		TRY(warn_of_absent(excerpts, status, warnings));
	if (excerpts->is_full)
		TRY(profile_warnings_add(warnings, "only the first %d MiB of source are embedded",
					 EMBEDDED_BYTES_MAX >> 20));
	return excerpts->files.all.count
		       ? 0
		       : profile_warnings_add(
				 warnings,
				 "no source is embedded, because no function has line information");
}

void excerpts_deinit(struct excerpts *excerpts)
{
	source_files_deinit(&excerpts->files);
	line_texts_deinit(&excerpts->texts);
}
