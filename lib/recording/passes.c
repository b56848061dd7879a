#include "lib/recording/passes.h"

#include <sys/stat.h>

#include "lib/recording/reader.h"
#include "lib/recording/spool.h"

struct passes {
	bool can_repeat;	     /* the first pass is over, and has kept what another needs */
	VECTOR(struct reread) files; /* one for each input, or none */
	struct spool spool;
};

static bool can_reread_all(const struct recording_options *options)
{
	for (size_t i = 0; i < options->path_count; i++)
		if (!reread_is_possible(options->paths[i]))
			return false;
	return true;
}

struct passes *passes_create(const struct recording_options *options)
{
	AUTO_FREE struct passes *passes = calloc(1, sizeof(*passes));
	size_t count = options->replayable && can_reread_all(options) ? options->path_count : 0;
	if (!passes || vector_resize(&passes->files, count))
		return NULL;
	for (size_t i = 0; i < count; i++)
		passes->files.items[i] = (struct reread){.path = options->paths[i], .fd = -1};
	return TAKE(passes);
}

void passes_destroy(struct passes *passes)
{
	if (!passes)
		return;
	vector_for_each(file, &passes->files)
		reread_deinit(file);
	vector_deinit(&passes->files);
	spool_deinit(&passes->spool);
	free(passes);
}

struct tee {
	struct spool *spool;
	const struct step_sink *next;
};

static int spool_and_send(void *context, const struct step *step, struct error *error)
{
	const struct tee *tee = context;
	TRY(spool_add(tee->spool, step, error));
	return tee->next->take(tee->next->context, step, error);
}

/* Gives 0 if the size of any input is unknown. */
static uint64_t size_of_inputs(const struct recording_options *options)
{
	uint64_t total = 0;
	for (size_t i = 0; i < options->path_count; i++) {
		const char *path = options->paths[i];
		struct stat file;
		if ((strcmp(path, "-") ? stat(path, &file) : fstat(STDIN_FILENO, &file)) != 0 ||
		    !S_ISREG(file.st_mode))
			return 0;
		total += (uint64_t)file.st_size;
	}
	return total;
}

static int run_first(struct recording *recording, const struct step_sink *sink, struct error *error)
{
	struct passes *passes = recording->passes;
	const struct step_sink spooling = {spool_and_send, &(struct tee){&passes->spool, sink}};
	bool spools = recording->options.replayable && !passes->files.count;
	recording->progress.total = size_of_inputs(&recording->options);
	TRY(reader_run(recording, passes->files.items, spools ? &spooling : sink, error));
	recording->progress.total = recording->progress.before;
	passes->can_repeat = recording->options.replayable;
	return 0;
}

static int run_again(struct recording *recording, const struct step_sink *sink, struct error *error)
{
	struct passes *passes = recording->passes;
	if (!passes->can_repeat)
		return error_set(error, EINVAL, "the recording cannot be replayed again");
	return passes->files.count ? reader_run_again(recording, passes->files.items, sink, error)
				   : spool_play(&passes->spool, &recording->progress, sink, error);
}

int passes_run(struct recording *recording, const struct step_sink *sink, struct error *error)
{
	struct progress *progress = &recording->progress;
	progress->listener = recording->options.progress;
	progress->before = 0;
	int result = ++progress->pass == 1 ? run_first(recording, sink, error)
					   : run_again(recording, sink, error);
	if (progress->listener)
		progress->listener->finish(progress->listener->context);
	return result;
}
