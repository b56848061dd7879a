/* Finding, reading and embedding source files. Each test has a folder of its own to work in. */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "event/info.h"
#include "report/analysis/annotate/source_paths.h"
#include "tests/support/story.h"

#define RECORDED_AT 1700000000
#define TEXT_OF(number) #number
#define ANCHOR(seconds) "1 " TEXT_OF(seconds) "000000000"
#define SOURCE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static char folder[PATH_MAX];
static uint64_t address;

static int set_up(void **state)
{
	char made[] = "/tmp/flamerec-source-XXXXXX";
	if (story_set_up(state) || !mkdtemp(made) || !realpath(made, folder) || chdir(folder))
		return -1;
	story_info(*state, INFO_CLOCK_ANCHOR, ANCHOR(RECORDED_AT));
	struct utsname names;
	if (uname(&names))
		return -1;
	story_info(*state, INFO_HOST, names.nodename);
	story_thread(*state, 100, "app");
	address = 0;
	return 0;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int tear_down(void **state)
{
	return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) || story_tear_down(state);
}

static void write_bytes(const char *name, const char *bytes, size_t size, time_t written)
{
	AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	assert_int_equal(write(fd, bytes, size), size);
	assert_int_equal(futimens(fd, (struct timespec[]){{written, 0}, {written, 0}}), 0);
}

#define write_old(name, text) write_bytes(name, text, sizeof(text) - 1, RECORDED_AT - 1)
#define write_new(name, text) write_bytes(name, text, sizeof(text) - 1, RECORDED_AT + 1)

/* Gives `function` a sample at a line of the file, which is in the test's folder unless it is
 * absolute. */
static void sample(struct story *story, const char *function, const char *name, uint32_t line)
{
	char path[2 * PATH_MAX], frame[32];
	(void)snprintf(path, sizeof(path), "%s%s%s", *name == '/' ? "" : folder,
		       *name == '/' ? "" : "/", name);
	const struct event_line level = {function, path, .line = line};
	story_send(story, 0, (struct event){EVENT_LINES, .lines = {1, ++address, 1, &level}});
	(void)snprintf(frame, sizeof(frame), "%d", (int)address);
	story_samples(story, (double)address, 100, 1, frame);
}

/* The same for a Python function that begins the file. A script's date is that of the recording. */
static void sample_script(struct story *story, const char *function, const char *name)
{
	char frame[2 * PATH_MAX];
	(void)snprintf(frame, sizeof(frame), "py:%s@%s/%s:1+0", function, folder, name);
	story_python(story, "/usr/bin/python3.11");
	story_samples(story, (double)++address, 100, 1, frame);
}

/* Annotates the function that `flags` begin with, and gives its file. */
static const json_t *source_of(struct story *story, const char *flags)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view annotate --function %s", flags);
	return story_element(story_json(story, all), "sources", 0);
}

static const char *text_at(const struct story *story, size_t row)
{
	return value_text_at(story_element(story->result, "lines", row), "text");
}

STORY_TEST(any_bytes_become_printable_lines)
{
	write_old("odd.c", "\xef\xbb\xbfone\r\n\tt\xc3\xa9\two\r\n\033[2J\xff\0x\n\nlast");
	char long_line[5000];
	memset(long_line, 'x', sizeof(long_line));
	write_bytes("long.c", long_line, sizeof(long_line), 1);
	sample(story, "odd", "odd.c", 2);
	sample(story, "long", "long.c", 1);
	story_end(story, 10);
	assert_text(source_of(story, "odd"), "status", "read");
	static const char *const rows[] = {"    t\xc3\xa9  wo", "one", "_[2J__x", "", "last"};
	for (size_t i = 0; i < ARRAY_LENGTH(rows); i++)
		assert_string_equal(text_at(story, i), rows[i]);
	source_of(story, "long");
	assert_int_equal(strlen(text_at(story, 0)), 400 + strlen("..."));
}

STORY_TEST(only_regular_files_that_look_like_source_are_read)
{
	write_old("id_rsa", "SECRET\n");
	write_old("notes.txt", "SECRET\n");
	write_old("huge.c", "SECRET\n");
	write_old("script", "#!/usr/bin/python3\n");
	assert_int_equal(truncate("huge.c", 1 << 30), 0);
	assert_int_equal(mkfifo("fifo.c", 0600), 0);
	assert_int_equal(symlink("id_rsa", "link.c"), 0);
	assert_int_equal(symlink("/dev/zero", "device.c"), 0);
	static const char *const names[] = {"id_rsa",	"notes.txt", "fifo.c", "link.c",
					    "device.c", "huge.c",    "script"};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		sample(story, names[i], names[i], 1);
	story_end(story, 10);
	for (size_t i = 0; i < 5; i++) {
		assert_text(source_of(story, names[i]), "status", "not-source");
		assert_null(strstr(story->output, "SECRET"));
	}
	assert_text(source_of(story, "huge.c"), "status", "too-large");
	assert_text(source_of(story, "script"), "status", "read");
}

STORY_TEST(a_source_dir_is_searched_by_the_ends_of_a_path_and_is_never_left)
{
	assert_int_equal(mkdir("src", 0700) | mkdir("src/net", 0700), 0);
	write_old("src/net/util.c", "right\n");
	write_old("src/util.c", "wrong\n");
	write_old("src/rules.tmpl", "rule\n");
	write_old("src/.env", "SECRET\n");
	write_old("src/string.h", "ours\n");
	write_old("outside.c", "SECRET\n");
	sample(story, "util", "/absent/build/../net/util.c", 1);
	sample(story, "rule", "/absent/rules.tmpl", 1);
	sample(story, "hidden", "/absent/.env", 1);
	sample(story, "escape", "/absent/../../../outside.c", 1);
	sample(story, "library", "/usr/include/absent/string.h", 1);
	story_end(story, 10);
	source_of(story, "util --source-dir absent --source-dir src");
	assert_string_equal(text_at(story, 0), "right");
	assert_text(source_of(story, "rule --source-dir src"), "status", "read");
	assert_text(source_of(story, "hidden --source-dir src"), "status", "not-source");
	assert_text(source_of(story, "escape --source-dir src"), "status", "missing");
	assert_text(source_of(story, "library --source-dir src"), "status", "missing");
}

STORY_TEST(a_projects_file_does_not_stand_in_for_a_librarys)
{
	assert_int_equal(mkdir("src", 0700) | mkdir("shop", 0700), 0);
	write_old("src/lib.rs", "ours\n");
	write_old("random.py", "ours\n");
	write_old("shop/utils.py", "ours\n");
	sample(story, "crate", "/absent/.cargo/registry/src/index-1/maps-0.1.0/src/lib.rs", 1);
	sample(story, "standard", "/absent/lib/python3.11/random.py", 1);
	sample(story, "package", "/absent/lib/python3.11/site-packages/web/utils.py", 1);
	sample(story, "installed", "/absent/lib/python3.11/site-packages/shop/utils.py", 1);
	story_end(story, 10);
	assert_text(source_of(story, "crate --source-dir ."), "status", "missing");
	assert_text(source_of(story, "standard --source-dir ."), "status", "missing");
	assert_text(source_of(story, "package --source-dir shop"), "status", "missing");
	assert_text(source_of(story, "installed --source-dir shop"), "status", "read");
	assert_text(source_of(story, "installed --source-dir ."), "status", "read");
	assert_string_equal(source_path_kept_end("stdlib/random.c", "/usr/lib/libc.so.6"),
			    "stdlib/random.c");
	assert_string_equal(source_path_kept_end("rust/deps/maps-0.1.0/src/map.rs", "/opt/app"),
			    "maps-0.1.0/src/map.rs");
	assert_string_equal(source_path_kept_end("src/random.c", "/opt/app"), "random.c");
}

STORY_TEST(a_strangers_path_proves_nothing_and_leads_only_to_code)
{
	story_info(story, INFO_HOST, "some-other-host");
	write_old("app.py", "def hot():\n");
	write_old("secrets.yml", "SECRET\n");
	sample_script(story, "hot", "app.py");
	sample(story, "secret", "/absent/secrets.yml", 1);
	story_end(story, 10);
	assert_text(source_of(story, "hot"), "check", "unchecked");
	assert_contains(story->output, "app.py may not be the file that was run");
	assert_text(source_of(story, "hot --source-dir ."), "check", "older");
	assert_text(source_of(story, "secret --source-dir ."), "status", "not-source");
	assert_null(strstr(story->output, "in --source-dir"));
	story_keep_only(story, "--embed-source --source-dir .");
	assert_text(source_of(story, "secret"), "status", "missing");
}

STORY_TEST(a_file_that_may_have_changed_is_said_to_have)
{
	assert_int_equal(mkdir("checkout", 0700), 0);
	write_new("edited.c", "edited\n");
	write_new("checkout/edited.c", "as built\n");
	write_old("short.c", "one\n");
	sample(story, "edited", "edited.c", 1);
	sample(story, "short", "short.c", 2);
	story_end(story, 10);
	assert_text(source_of(story, "edited"), "check", "newer");
	assert_contains(story->output, "edited.c is newer than the build");
	source_of(story, "edited --source-dir checkout");
	assert_string_equal(text_at(story, 0), "as built");
	assert_text(source_of(story, "short"), "check", "different");
}

STORY_TEST(a_namesake_does_not_stand_in_for_a_file_that_has_changed)
{
	assert_int_equal(mkdir("net", 0700), 0);
	write_new("net/util.c", "edited\n");
	write_old("util.c", "another\n");
	sample(story, "util", "net/util.c", 1);
	story_end(story, 10);
	assert_text(source_of(story, "util --source-dir ."), "check", "newer");
	assert_string_equal(text_at(story, 0), "edited");
}

STORY_TEST(without_the_programs_file_an_old_date_proves_nothing)
{
	write_old("app.c", "edited after the build\n");
	sample(story, "hot", "app.c", 1);
	story_end(story, 10);
	assert_text(source_of(story, "hot"), "check", "unchecked");
}

STORY_TEST(a_source_dir_replaces_embedded_lines_that_are_in_doubt)
{
	assert_int_equal(mkdir("checkout", 0700), 0);
	write_new("app.py", "def hot(): edited\n");
	write_old("checkout/app.py", "def hot(): as run\n");
	sample_script(story, "hot", "app.py");
	story_end(story, 10);
	story_keep_only(story, "--embed-source");
	assert_text(source_of(story, "hot"), "status", "embedded");
	assert_contains(story->output, "--source-dir");
	assert_text(source_of(story, "hot --source-dir checkout"), "check", "older");
	assert_string_equal(text_at(story, 0), "def hot(): as run");
}

STORY_TEST(the_kernels_files_are_never_source)
{
	sample(story, "version", "/proc/sys/kernel/osrelease", 1);
	sample(story, "cpus", "/sys/devices/system/cpu/online", 1);
	story_end(story, 10);
	assert_text(source_of(story, "version --source-dir /proc"), "status", "not-source");
	assert_string_not_equal(value_text_at(source_of(story, "cpus --source-dir /sys"), "status"),
				"read");
}

static void tell_one_file(struct story *story, const char *host)
{
	story_info(story, INFO_HOST, host);
	write_old("app.c", "1\n2\n3\n4\nhot\n6\n7\n8\nfar\n");
	write_old("other.c", "other\n");
	sample(story, "hot", "app.c", 5);
	sample(story, "other", "other.c", 1);
	story_end(story, 10);
}

/* Replaces the story with a copy, and gives the status of the source of `hot` without its file. */
static const char *status_in_copy(struct story *story, const char *flags)
{
	story_keep_only(story, flags);
	assert_int_equal(rename("app.c", "away"), 0);
	const char *status = value_text_at(source_of(story, "hot"), "status");
	assert_int_equal(rename("away", "app.c"), 0);
	return status;
}

STORY_TEST(a_copy_has_only_the_lines_near_what_it_keeps_and_only_when_asked)
{
	struct utsname names;
	assert_int_equal(uname(&names), 0);
	tell_one_file(story, names.nodename);
	assert_string_equal(status_in_copy(story, "--strict"), "missing");
	assert_string_equal(status_in_copy(story, "--embed-source --grep hot"), "embedded");
	assert_string_equal(text_at(story, 0), "hot");
	const char *paths[] = {story->scene.path};
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(profile_deinit) struct profile profile = {0};
	const struct naming naming = {0};
	const struct selection everything = {0};
	assert_ok(recording_open(&recording,
				 &(struct recording_options){paths, 1, .naming = &naming},
				 &story->error),
		  &story->error);
	assert_ok(profile_aggregate(&profile, &recording, &everything, GROUP_BY_THREAD,
				    &story->error),
		  &story->error);
	assert_int_equal(recording.line_texts.lines.count, 7);
	assert_string_equal(status_in_copy(story, "--embed-source"), "embedded");
	assert_string_equal(status_in_copy(story, "--strict"), "missing");
}

STORY_TEST(a_strangers_path_is_embedded_only_from_a_source_dir)
{
	tell_one_file(story, "some-other-host");
	assert_string_equal(status_in_copy(story, "--embed-source"), "missing");
	assert_string_equal(status_in_copy(story, "--embed-source --source-dir ."), "embedded");
	assert_string_equal(status_in_copy(story, "--redact"), "missing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SOURCE_TEST(any_bytes_become_printable_lines),
		SOURCE_TEST(only_regular_files_that_look_like_source_are_read),
		SOURCE_TEST(a_source_dir_is_searched_by_the_ends_of_a_path_and_is_never_left),
		SOURCE_TEST(a_projects_file_does_not_stand_in_for_a_librarys),
		SOURCE_TEST(a_strangers_path_proves_nothing_and_leads_only_to_code),
		SOURCE_TEST(a_file_that_may_have_changed_is_said_to_have),
		SOURCE_TEST(a_namesake_does_not_stand_in_for_a_file_that_has_changed),
		SOURCE_TEST(without_the_programs_file_an_old_date_proves_nothing),
		SOURCE_TEST(a_source_dir_replaces_embedded_lines_that_are_in_doubt),
		SOURCE_TEST(the_kernels_files_are_never_source),
		SOURCE_TEST(a_copy_has_only_the_lines_near_what_it_keeps_and_only_when_asked),
		SOURCE_TEST(a_strangers_path_is_embedded_only_from_a_source_dir),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
