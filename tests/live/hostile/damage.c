/*
 * Usage: damage cut|flip FILE
 *
 * Folds a recording as `collapse --wall` does: cut at every byte, or with each of 1,000 bits
 * flipped. It fails at the first broken promise. Memory and the time for each reading are capped.
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/file.h"
#include "cli/load.h"
#include "collapse/collapse.h"
#include "lib/format/layout.h"

enum {
	FLIPS = 1000,
	MEMORY_MAX = 256 << 20,
	SECONDS_MAX = 20,
};

struct reading {
	int result;
	char *lines;
	size_t size;
	uint64_t chunks;
	uint64_t samples;
	bool says_cut;
	bool says_damaged;
};

static size_t place;

#define EXPECT(condition)                                                         \
	do {                                                                      \
		if (!(condition)) {                                               \
			printf("at byte %zu, not true: %s\n", place, #condition); \
			exit(EXIT_FAILURE);                                       \
		}                                                                 \
	} while (0)

static void reading_deinit(struct reading *reading)
{
	free(reading->lines);
}

static int fold(const char *path, struct reading *reading, struct error *error)
{
	/* Only the names in the file: debug info is slow to read so many times over. */
	struct profile_options options = {.query.weight = WEIGHT_WALL, .naming.no_inline = true};
	options.inputs.items = &path;
	options.inputs.count = 1;
	CLEANUP(recording_deinit) struct recording recording = {0};
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	AUTO_FCLOSE FILE *out = open_memstream(&reading->lines, &reading->size);
	TRY(profile_load(&profile, &recording, &options, LOAD_SUMS, error));
	int result =
		collapse_write(&profile, &options, out, &warnings, &(struct regression){0}, error);
	reading->chunks = recording.inputs.items[0].outcome.chunks;
	vector_for_each(source, &profile.sources)
		reading->samples += source->samples;
	vector_for_each(sentence, &warnings.sentences) {
		reading->says_cut |= strstr(*sentence, "cut short") != NULL;
		reading->says_damaged |= strstr(*sentence, "damaged") != NULL;
	}
	return result;
}

static struct reading read_bytes(const void *bytes, size_t size)
{
	struct reading reading = {0};
	struct error error = {0};
	char path[32];
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	EXPECT(file_write_all(fd, bytes, size) == 0);
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	alarm(SECONDS_MAX);
	reading.result = fold(path, &reading, &error);
	EXPECT(reading.result != -ENOMEM);
	EXPECT(reading.result < 0 ? *error.message != 0 : reading.size != 0);
	return reading;
}

static bool same_lines(const struct reading *a, const struct reading *b)
{
	return a->size == b->size && (!a->size || memcmp(a->lines, b->lines, a->size) == 0);
}

static size_t chunk_end(const struct buffer *file, size_t start)
{
	struct cursor header = cursor_over(file->bytes + start, file->size - start);
	cursor_u64(&header);
	return start + HEADER_SIZE + cursor_u32(&header);
}

/* The answer is that of the whole chunks before the cut, with a warning. */
static void cut_everywhere(const struct buffer *file, const struct reading *whole)
{
	CLEANUP(reading_deinit) struct reading latest = {0};
	size_t next = chunk_end(file, HEADER_SIZE);
	uint64_t chunks = 0;
	for (place = 0; place < file->size; place++) {
		CLEANUP(reading_deinit) struct reading cut = read_bytes(file->bytes, place);
		if (place == next) {
			EXPECT(cut.samples >= latest.samples && cut.samples <= whole->samples);
			reading_deinit(&latest);
			latest = read_bytes(file->bytes, place);
			next = chunk_end(file, place);
			chunks++;
		}
		EXPECT(cut.chunks == chunks && cut.samples == latest.samples);
		EXPECT(same_lines(&cut, &latest));
		EXPECT(chunks ? cut.says_cut : cut.result < 0);
		EXPECT(cut.result == 0 || !cut.samples);
	}
	EXPECT(latest.samples && chunks + 1 == whole->chunks);
	printf("%zu cuts of %zu chunks\n", file->size, (size_t)whole->chunks);
}

/* A flip costs no chunk but its own, unless that is the first or the file's signature. */
static void flip_bits(struct buffer *file, const struct reading *whole)
{
	size_t first_end = chunk_end(file, HEADER_SIZE), warned = 0;
	for (uint64_t flip = 0; flip < FLIPS; flip++) {
		place = hash_u64(flip + 1) % file->size;
		file->bytes[place] ^= 1 << flip % 8;
		CLEANUP(reading_deinit) struct reading hurt = read_bytes(file->bytes, file->size);
		file->bytes[place] ^= 1 << flip % 8;
		EXPECT(hurt.result < 0 || hurt.says_damaged);
		EXPECT(hurt.samples <= whole->samples);
		if (place >= first_end)
			EXPECT(hurt.result == 0 && hurt.chunks + 1 == whole->chunks);
		warned += hurt.result == 0;
	}
	printf("%d flips: %zu read with a warning, the rest refused\n", FLIPS, warned);
}

int main(int argc, char **argv)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	EXPECT(argc == 3 && file_read(argv[2], MEMORY_MAX, &file) == 0);
	EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_MAX, MEMORY_MAX}) == 0);
	CLEANUP(reading_deinit) struct reading whole = read_bytes(file.bytes, file.size);
	EXPECT(whole.result == 0 && whole.chunks >= 3 && !whole.says_cut && !whole.says_damaged);
	if (strcmp(argv[1], "cut") == 0)
		cut_everywhere(&file, &whole);
	else
		flip_bits(&file, &whole);
	return EXIT_SUCCESS;
}
