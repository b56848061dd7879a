/* Runs what `flamerec collapse` runs, in the test's own process. For tests named collapse_*. */
#pragma once

#include "base/buffer.h"
#include "cli/load.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

struct folding {
	char *words;
	struct profile_options options;
	struct recording recording;
	struct profile profile;
	char *lines; /* or "error: " and the message */
	struct buffer warnings;
};

/* `flags` are split at spaces, and may name more inputs. `path` may be NULL. */
void folding_parse(struct folding *folding, const char *path, const char *flags);
void folding_run(struct folding *folding, const char *path, const char *flags);
/* The rest of folding_run(), after folding_parse(). */
void folding_run_parsed(struct folding *folding);
void folding_deinit(struct folding *folding);

#define FOLDING(name, scene, flags)                        \
	CLEANUP(folding_deinit) struct folding name = {0}; \
	folding_run(&name, (scene)->path, flags)

#define assert_folds(scene, flags, expected)                   \
	do {                                                   \
		FOLDING(folding_, scene, flags);               \
		assert_string_equal(folding_.lines, expected); \
	} while (0)

#define assert_refused(scene, flags, part)                  \
	do {                                                \
		FOLDING(folding_, scene, flags);            \
		assert_contains(folding_.lines, "error: "); \
		assert_contains(folding_.lines, part);      \
	} while (0)

#define assert_warns(scene, flags, part)                                \
	do {                                                            \
		FOLDING(folding_, scene, flags);                        \
		assert_contains(buffer_text(&folding_.warnings), part); \
	} while (0)
