/* Files of other tools, for the checks of folding.h. */
#pragma once

#include "base/file.h"
#include "tests/support/folding.h"

/* Makes the scene's file from these bytes, in place of a recording. */
static inline void scene_write_bytes(struct scene *scene, const void *bytes, size_t size)
{
	scene_create_file(scene);
	assert_int_equal(file_write_all(fileno(scene->file), bytes, size), 0);
}

static inline void scene_write_text(struct scene *scene, const char *text)
{
	scene_write_bytes(scene, text, strlen(text));
}

#define TEXT_FILE(name, text) \
	SCENE(name);          \
	scene_write_text(&(name), text)
