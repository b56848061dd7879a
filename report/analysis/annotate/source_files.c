#include "report/analysis/annotate/source_files.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "event/info.h"
#include "report/analysis/annotate/source_kinds.h"
#include "report/analysis/annotate/source_paths.h"
#include "symbol/source.h"

/* libiberty has this, and installs no header for it. */
void *md5_buffer(const char *buffer, size_t size, void *sum);

enum {
	FILE_BYTES_MAX = 32 << 20,
	LOADED_BYTES_MAX = 256 << 20,
	CONTEXT_LINES = 3,
	OPENING_LINES_MAX = 12, /* a line this near to its function's start is shown from there */
};

/* The search for one file. */
struct search {
	struct source_files *files;
	struct source_file *best;
	struct source_origin origin;
	uint32_t line;
	const char *function; /* a Python function's own name, or NULL */
	uint32_t definition;  /* the line at which it begins */
	uint64_t built;	      /* no later than this, in nanoseconds since 1970; 0 if unknown */
	bool wins_a_tie;      /* the next candidate does */
};

static uint64_t ns_of(struct timespec time)
{
	return time.tv_sec > 0 ? (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec : 0;
}

/* A program was built before it was recorded, whatever its file says now. A script has no other
 * date. */
static uint64_t time_of_build(const struct recording *recording, const struct source_origin *origin)
{
	const char *anchor = strchr(recording_info(recording, INFO_CLOCK_ANCHOR) ?: "", ' ');
	uint64_t recorded = anchor ? strtoull(anchor, NULL, 10) : 0, built = ns_of(origin->built);
	return recorded && built ? MIN(recorded, built) : MAX(recorded, built);
}

static bool was_recorded_here(const struct recording *recording)
{
	vector_for_each(input, &recording->inputs)
		if (input->imported)
			return false;
	/* The host is that of the first recorder, which does not speak for another. */
	vector_for_each(span, &recording->spans)
		if (span->recorder != recording->spans.items[0].recorder)
			return false;
	const char *host = recording_info(recording, INFO_HOST);
	struct utsname names;
	return host && !uname(&names) && !strcmp(host, names.nodename);
}

/* A Python function begins at the line that has its name, or at its first decorator. */
static bool lacks_definition(const struct search *search, const struct source_text *text)
{
	if (!search->function || !search->definition)
		return false;
	return !source_text_line_has(text, search->definition, search->function) &&
	       !source_text_line_has(text, search->definition, "@");
}

static enum text_check check_text(const struct search *search, const struct source_text *text,
				  uint64_t written)
{
	if (source_text_line_count(text) < search->line || lacks_definition(search, text))
		return TEXT_DIFFERENT;
	if (search->origin.has_md5) {
		_Alignas(uint32_t) uint8_t md5[SOURCE_MD5_SIZE];
		md5_buffer((const char *)text->bytes.bytes, text->bytes.size, md5);
		return memcmp(md5, search->origin.md5, sizeof(md5)) ? TEXT_DIFFERENT
								    : TEXT_VERIFIED;
	}
	if (!written)
		return TEXT_VERIFIED;
	if (search->built && written > search->built)
		return TEXT_NEWER;
	/* Without the program's own date, an edit made before the recording is not seen. */
	bool knows_build = search->best->is_script ? search->built : ns_of(search->origin.built);
	return knows_build ? TEXT_OLDER : TEXT_UNCHECKED;
}

/* Lower is better. */
static int doubt_of(const struct source_file *file)
{
	static const int doubts[TEXT_CHECK_COUNT] = {[TEXT_VERIFIED] = 0,
						     [TEXT_OLDER] = 0,
						     [TEXT_UNCHECKED] = 1,
						     [TEXT_NEWER] = 2,
						     [TEXT_DIFFERENT] = 3};
	return source_file_has_text(file) ? doubts[file->check] : TEXT_CHECK_COUNT;
}

static void refuse(struct search *search, enum source_file_status status)
{
	if (!source_file_has_text(search->best))
		search->best->status = status;
}

static void source_file_deinit(struct source_file *file)
{
	free(file->path);
	source_text_deinit(&file->text);
}

/* Keeps the file if it is better than the best so far. `written` is 0 for one from a server. */
static int read_candidate(struct search *search, const char *path, uint64_t written)
{
	struct source_file *best = search->best;
	CLEANUP(source_file_deinit)
	struct source_file found = {best->module, best->name, .status = SOURCE_FILE_READ,
				    .is_script = best->is_script, .is_trusted = best->is_trusted};
	size_t room = MIN(FILE_BYTES_MAX, LOADED_BYTES_MAX - search->files->loaded);
	int result = file_read(path, room, &found.text.bytes);
	if (result < 0) {
		refuse(search, result == -EFBIG ? SOURCE_FILE_TOO_LARGE : SOURCE_FILE_UNREADABLE);
		return result == -ENOMEM ? result : 0;
	}
	TRY(source_text_index(&found.text));
	found.check = check_text(search, &found.text, written);
	if (doubt_of(&found) >= doubt_of(best) + search->wins_a_tie)
		return 0;
	search->wins_a_tie = false;
	found.path = strdup(path);
	if (!found.path)
		return -ENOMEM;
	struct source_file worse = *best;
	*best = found;
	found = worse;
	return 0;
}

/*
 * Tries `root`/`name`, and gives whether it met a file there, or -ENOMEM. `folder` is as for
 * source_kind_is_code().
 */
static int try_path(struct search *search, const char *root, const char *name, const char *folder)
{
	char path[PATH_MAX], real[PATH_MAX];
	struct stat status;
	int length = snprintf(path, sizeof(path), "%s/%s", root, name);
	if (!doubt_of(search->best) || length < 0 || (size_t)length >= sizeof(path))
		return 0;
	if (!realpath(path, real) || stat(real, &status)) {
		if (errno == EACCES)
			refuse(search, SOURCE_FILE_UNREADABLE);
		return errno == ENOMEM ? -ENOMEM : 0;
	}
	if (!S_ISREG(status.st_mode) || !source_kind_is_code(real, folder))
		refuse(search, SOURCE_FILE_NOT_SOURCE);
	else if (status.st_size > FILE_BYTES_MAX)
		refuse(search, SOURCE_FILE_TOO_LARGE);
	else
		TRY(read_candidate(search, real, MAX(ns_of(status.st_mtim), 1)));
	return true;
}

/*
 * Tries the whole name under the folder, and then less and less of its start, until there is such a
 * file. One that has less of the name is another file, however old, unless an MD5 says otherwise.
 */
static int try_folder(struct search *search, const char *folder, const char *confined,
		      const char *kept)
{
	char real[PATH_MAX];
	if (!realpath(folder, real))
		return errno == ENOMEM ? -ENOMEM : 0;
	for (const char *rest = confined; *rest; rest += strcspn(rest, "/"), rest += *rest == '/') {
		if (!source_path_keeps(real, rest, kept))
			continue;
		int met_file = try_path(search, real, rest, search->best->is_trusted ? real : NULL);
		TRY(met_file);
		if (met_file && !search->origin.has_md5)
			break;
	}
	return 0;
}

static int try_folders(struct search *search)
{
	const struct naming *naming = search->files->profile->naming;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	source_path_add_confined(&text, search->best->name);
	const char *confined = buffer_text(&text);
	TRY(buffer_status(&text));
	if (!*confined || text.size >= PATH_MAX)
		return 0;
	uint32_t module = search->best->module;
	const char *kept = source_path_kept_end(
		confined,
		module ? recording_module(search->files->profile->recording, module)->path : "");
	vector_for_each(folder, &naming->source_dirs)
		TRY(try_folder(search, *folder, confined, kept));
	return 0;
}

static int try_recorded_path(struct search *search)
{
	const struct profile *profile = search->files->profile;
	const char *name = search->best->name;
	if (*name != '/') {
		if (search->best->is_trusted)
			TRY(try_path(search, ".", name, NULL));
		return 0;
	}
	if (!search->best->is_trusted && search->files->to_embed) {
		refuse(search, SOURCE_FILE_UNTRUSTED);
		return 0;
	}
	if (profile->naming->symfs)
		TRY(try_path(search, profile->naming->symfs, name, NULL));
	if (!doubt_of(search->best))
		return 0;
	TRY(try_path(search, "", name, NULL));
	/* Another machine may have had any version at this path, so its date here proves nothing.
	 */
	if (!search->best->is_trusted && search->best->check == TEXT_OLDER)
		search->best->check = TEXT_UNCHECKED;
	return 0;
}

/* Templates and other generated code also have Python frames, whose names their files lack. */
static int note_python_function(struct search *search, uint32_t frame)
{
	const struct profile *profile = search->files->profile;
	const char *name = search->best->name, *ending = strrchr(name, '.');
	if (!search->best->is_script || !ending || strcmp(ending, ".py") != 0)
		return 0;
	const char *raw = profile_frame_label(profile, frame, 0)->raw ?: "",
		   *dot = strrchr(raw, '.');
	const char *function = dot ? dot + 1 : raw;
	search->function = *function == '<' ? NULL : function;
	return source_find_definition(profile, frame, 0, name, &search->definition);
}

static int find_file(struct search *search, uint32_t frame_id, const struct event_frame *frame)
{
	struct source_file *best = search->best;
	const struct recording *recording = search->files->profile->recording;
	const struct event_line_text *embedded =
		line_texts_find(&recording->line_texts, best->module, best->name, 0);
	if (embedded) {
		best->status = SOURCE_FILE_EMBEDDED;
		best->check = embedded->check;
	} else if (*best->name == '<') {
		best->status = SOURCE_FILE_NO_FILE;
		return 0;
	}
	if (!doubt_of(best))
		return 0;
	TRY(source_find_origin(recording->symbolizer, frame, best->name, &search->origin));
	search->built = time_of_build(recording, &search->origin);
	best->is_trusted = search->origin.in_debug_info || was_recorded_here(recording);
	TRY(note_python_function(search, frame_id));
	/* What is embedded came from that path, and was judged with more to go by. */
	if (!embedded)
		TRY(try_recorded_path(search));
	/* A fresh checkout is newer than the build too, but it is what the user has pointed at. */
	search->wins_a_tie = true;
	TRY(try_folders(search));
	if (!doubt_of(best) || search->files->offline)
		return 0;
	AUTO_FREE char *fetched = source_fetch(recording->symbolizer, best->module, best->name);
	return fetched ? read_candidate(search, fetched, 0) : 0;
}

int source_files_open(struct source_files *files, uint32_t frame_id, const char *name,
		      uint32_t line, struct source_file **file)
{
	struct event_frame frame;
	profile_frame(files->profile, frame_id, &frame);
	uint64_t hash = hash_pair((uintptr_t)name, frame.module);
	hash_index_for_each(probe, &files->index, hash) {
		*file = files->all.items[probe.id];
		if ((*file)->name != name || (*file)->module != frame.module)
			continue;
		if ((*file)->status == SOURCE_FILE_READ && (*file)->check != TEXT_VERIFIED &&
		    source_text_line_count(&(*file)->text) < line)
			(*file)->check = TEXT_DIFFERENT;
		return 0;
	}
	TRY(vector_reserve(&files->all, files->all.count + 1));
	*file = calloc(1, sizeof(**file));
	if (!*file)
		return -ENOMEM;
	uint32_t flags =
		frame.module ? recording_module(files->profile->recording, frame.module)->flags : 0;
	**file = (struct source_file){frame.module, name, .is_script = flags & MODULE_PYTHON};
	files->all.items[files->all.count++] = *file;
	TRY(hash_index_add(&files->index, hash, (uint32_t)files->all.count - 1));
	TRY(find_file(&(struct search){files, *file, .line = line}, frame_id, &frame));
	files->loaded += (*file)->text.bytes.size;
	return 0;
}

bool source_files_add_line(const struct source_files *files, const struct source_file *file,
			   uint32_t line, struct buffer *out)
{
	if (!line)
		return false;
	if (file->status == SOURCE_FILE_READ) {
		bool has_line = line <= source_text_line_count(&file->text);
		if (has_line)
			source_text_add_line(&file->text, line, out);
		return has_line;
	}
	const struct event_line_text *embedded = line_texts_find(
		&files->profile->recording->line_texts, file->module, file->name, line);
	if (embedded)
		text_add_printable(out, embedded->text);
	return embedded;
}

const char *source_file_problem(const struct source_file *file)
{
	static const char *const of_status[] = {
		[SOURCE_FILE_MISSING] = "is missing",
		[SOURCE_FILE_NO_FILE] = "is not a file",
		[SOURCE_FILE_UNREADABLE] = "cannot be read",
		[SOURCE_FILE_NOT_SOURCE] = "does not look like a source file, so it is not read",
		[SOURCE_FILE_TOO_LARGE] = "is too large to read",
		[SOURCE_FILE_UNTRUSTED] =
			"is named only by a recording from elsewhere, so it is not read",
	};
	static const char *const of_check[TEXT_CHECK_COUNT] = {
		[TEXT_UNCHECKED] = "may not be the file that was built, which cannot be checked",
		[TEXT_NEWER] = "is newer than the build, so its lines may have moved",
		[TEXT_DIFFERENT] = "is not the file that was built, so its lines may be wrong",
	};
	static const char *const of_script[TEXT_CHECK_COUNT] = {
		[TEXT_UNCHECKED] = "may not be the file that was run, which cannot be checked",
		[TEXT_NEWER] = "is newer than the recording, so its lines may have moved",
		[TEXT_DIFFERENT] = "is not the file that was run, so its lines may be wrong",
	};
	if (!source_file_has_text(file))
		return of_status[file->status];
	return (file->is_script ? of_script : of_check)[file->check];
}

const char *source_file_remedy(const struct source_file *file)
{
	/* Under a --source-dir a file may have any ending, but only if its path is trusted. */
	bool is_hopeless = file->status == SOURCE_FILE_NO_FILE ||
			   file->status == SOURCE_FILE_TOO_LARGE ||
			   (file->status == SOURCE_FILE_NOT_SOURCE && !file->is_trusted);
	if (is_hopeless)
		return "";
	/* No folder can tell when the program was built, but the program's own file can. */
	if (source_file_has_text(file) && file->check == TEXT_UNCHECKED && !file->is_script)
		return "to check it, name a folder with the recorded build in --debug-dir";
	return "name the folder of the right source in --source-dir";
}

int source_find_definition(const struct profile *profile, uint32_t frame_id, uint32_t level,
			   const char *name, uint32_t *line)
{
	struct event_frame frame;
	profile_frame(profile, frame_id, &frame);
	const char *raw = profile_frame_label(profile, frame_id, 0)->raw ?: "";
	struct symbol_definition definition;
	TRY(symbolizer_find_definition(profile->recording->symbolizer, &frame, raw, level,
				       &definition));
	*line = definition.file == name ? definition.line : 0;
	return 0;
}

struct line_range source_context(uint32_t line, uint32_t definition)
{
	struct line_range range = {line - MIN(line - 1, CONTEXT_LINES),
				   (uint64_t)line + CONTEXT_LINES};
	if (definition && definition <= line && line - definition <= OPENING_LINES_MAX)
		range.first = definition;
	return range;
}

void source_files_deinit(struct source_files *files)
{
	vector_for_each(file, &files->all) {
		source_file_deinit(*file);
		free(*file);
	}
	vector_deinit(&files->all);
	hash_index_deinit(&files->index);
}
