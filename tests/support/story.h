/*
 * A scene with libraries and ready names, and the reports of it. Times are milliseconds
 * from its start. A stack is written "main;libc:read;k:schedule": a frame is in the program unless
 * it starts with "libc:" or "k:". "[gap]" and "[truncated]" are those markers. A Python frame is
 * "py:Shop.total@/app/shop.py:10+2", for line 12 of a function that starts at line 10; the numbers
 * may be left out. Any failure fails the test.
 */
#pragma once

#include "report/report.h"
#include "report/text/value.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

#define STORY_MS 1000000ULL

enum {
	STORY_SPARE_MODULE = 4 /* for a test to define; its frames start with "spare:" */
};

struct story {
	struct scene scene; /* writes the file */
	struct error error;
	char *output; /* of the last report */
	size_t output_size;
	json_t *result;
};

int story_set_up(void **state);
int story_tear_down(void **state);
#define STORY(name) cmocka_unit_test_setup_teardown(name, story_set_up, story_tear_down)
#define STORY_TEST(name)                              \
	static void name##_with(struct story *story); \
	static void name(void **state)                \
	{                                             \
		name##_with(*state);                  \
	}                                             \
	static void name##_with(struct story *story)

void story_send(struct story *story, double ms, struct event event);
void story_info(struct story *story, const char *key, const char *value);

/* Call it before the first Python frame. It also defines the spare module, as a library. */
void story_python(struct story *story, const char *spare_path);

/* A thread that is running when the recording starts. */
void story_thread(struct story *story, uint32_t tid, const char *comm);
void story_samples(struct story *story, double ms, uint32_t tid, int count, const char *stack);

/* These three need story_info(story, INFO_SCHED, "stacks"). A NULL stack is none. */
void story_wait(struct story *story, double ms, uint32_t tid, enum task_state state,
		const char *stack);
void story_wake(struct story *story, double ms, uint32_t tid, uint32_t waker, const char *stack);
void story_run(struct story *story, double ms, uint32_t tid);

void story_end(struct story *story, double ms);

/* Runs flamerec-report with flags that are split at spaces. Gives 0 or a negative errno. */
int story_try(struct story *story, const char *flags);

/* The story goes on as a copy of itself, made with those filters. */
void story_keep_only(struct story *story, const char *filter);

/* What these give is good until the next report. */
const char *story_text(struct story *story, const char *flags);
const json_t *story_json(struct story *story, const char *flags);

/* The element at `position` in the array at `path`. */
const json_t *story_element(const json_t *object, const char *path, size_t position);

/* The element of the array at `path` whose `key` is the string `text`. */
const json_t *story_row(const json_t *object, const char *path, const char *key, const char *text);

#define assert_count(object, path, expected)                              \
	do {                                                              \
		assert_true(json_is_integer(value_at(object, path)));     \
		assert_int_equal(value_count_at(object, path), expected); \
	} while (0)
#define assert_text(object, path, expected) \
	assert_string_equal(value_text_at(object, path), expected)
#define assert_unmeasured(object, key) assert_true(json_is_null(json_object_get(object, key)))
