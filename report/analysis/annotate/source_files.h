/*
 * Finds and reads the source files that a profile's lines name: in the recording itself, at their
 * paths, under --source-dir and --symfs, and through debuginfod. Of several candidates it takes the
 * one that is most surely the file that was built.
 *
 * A path may be a stranger's choice, whether a recording or debug info gives it. So only what looks
 * like source code is read (source_kinds.h), and there is a further rule for what is to be
 * embedded: see docs/safety.md. A file that cannot be had is no error; its `status` says why.
 */
#pragma once

#include "profile/profile.h"
#include "report/analysis/annotate/source_text.h"

enum source_file_status {
	SOURCE_FILE_MISSING,
	SOURCE_FILE_READ,
	SOURCE_FILE_EMBEDDED, /* a copy has some of its lines */
	SOURCE_FILE_NO_FILE,  /* a name such as "<string>" */
	SOURCE_FILE_UNREADABLE,
	SOURCE_FILE_NOT_SOURCE,
	SOURCE_FILE_TOO_LARGE,
	SOURCE_FILE_UNTRUSTED, /* only a recording from elsewhere names it, so it was not looked at
				*/
};

struct source_file {
	uint32_t module;
	const char *name; /* as the lines spell it */
	char *path;	  /* where it was read; NULL if it was not */
	enum source_file_status status;
	enum text_check check;
	bool is_script;	 /* it was run, and not built */
	bool is_trusted; /* its path is known to be one of this machine */
	struct source_text text;
};

/* The caller zeroes this and sets the first three fields. */
struct source_files {
	const struct profile *profile;
	bool to_embed; /* the text will go into a page or a copy */
	bool offline;  /* do not ask debuginfod */
	VECTOR(struct source_file *) all;
	struct hash_index index;
	size_t loaded; /* bytes */
};

/*
 * Gives the file `name`, which the symbolizer has given with `line` for one of the profile's
 * frames. It is looked for only once. Gives 0 or -ENOMEM.
 */
MUST_CHECK int source_files_open(struct source_files *files, uint32_t frame, const char *name,
				 uint32_t line, struct source_file **file);

/* Appends the text of a line, which is safe to print. Gives false if that is not known. */
bool source_files_add_line(const struct source_files *files, const struct source_file *file,
			   uint32_t line, struct buffer *out);

static inline bool source_file_has_text(const struct source_file *file)
{
	return file->status == SOURCE_FILE_READ || file->status == SOURCE_FILE_EMBEDDED;
}

/* What is wrong with the file, as words to follow its name; NULL if nothing is. */
const char *source_file_problem(const struct source_file *file);

/* What would mend that; "" if nothing would. */
const char *source_file_remedy(const struct source_file *file);

/* The line at which the function at a level of a frame is defined; 0 unless that is in `name`. */
MUST_CHECK int source_find_definition(const struct profile *profile, uint32_t frame, uint32_t level,
				      const char *name, uint32_t *line);

/* From `first` to `last`, inclusive. */
struct line_range {
	uint64_t first;
	uint64_t last;
};

/* The lines to show around one. `definition` is where its function begins in that file, or 0. */
struct line_range source_context(uint32_t line, uint32_t definition);

void source_files_deinit(struct source_files *files);
