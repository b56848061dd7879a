#include "record/output/output.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "format/packer.h"

struct queued_chunk {
	struct queued_chunk *next;
	struct format_chunk chunk;
	struct output_place place;
};

struct output {
	struct output_stage stage;
	pthread_t thread;
	bool started;
	int ended_fd;

	/* Only the output thread uses these. */
	struct format_packer *packer;
	struct buffer packed;
	struct error error; /* any thread may read it once `result` is set */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct queued_chunk *first; /* stays queued while it is written */
	struct queued_chunk *last;
	struct output_status status;
	bool closed;
	bool abandoned;
	int result;
};

static size_t memory_of(const struct queued_chunk *queued)
{
	return sizeof(*queued) + queued->chunk.payload.capacity;
}

static void release(struct queued_chunk *queued)
{
	buffer_deinit(&queued->chunk.payload);
	free(queued);
}

static struct queued_chunk *await_chunk(struct output *output)
{
	pthread_mutex_lock(&output->lock);
	while (!output->first && !output->closed)
		pthread_cond_wait(&output->changed, &output->lock);
	struct queued_chunk *queued = output->abandoned ? NULL : output->first;
	pthread_mutex_unlock(&output->lock);
	return queued;
}

static void retire_chunk(struct output *output, struct queued_chunk *queued)
{
	pthread_mutex_lock(&output->lock);
	output->first = queued->next;
	output->status.queued -= memory_of(queued);
	output->status.written += output->packed.size;
	output->status.file_size += output->packed.size;
	if (queued->place.ending != OUTPUT_GOES_ON) {
		output->status.files++;
		output->status.file_size = 0;
	}
	pthread_mutex_unlock(&output->lock);
	release(queued);
}

static int deliver(struct output *output, const struct queued_chunk *queued)
{
	buffer_clear(&output->packed);
	TRY(format_pack(output->packer, &queued->chunk, &output->packed, &output->error));
	struct output_chunk chunk = {
		.bytes = output->packed.bytes,
		.size = output->packed.size,
		.opens_segment = queued->chunk.opens_segment,
		.place = queued->place,
	};
	return output->stage.take(output->stage.context, &chunk, &output->error);
}

static int deliver_all(struct output *output)
{
	for (struct queued_chunk *queued; (queued = await_chunk(output));) {
		TRY(deliver(output, queued));
		retire_chunk(output, queued);
	}
	const struct output_stage *stage = &output->stage;
	return stage->finish ? stage->finish(stage->context, &output->error) : 0;
}

static void *run_thread(void *context)
{
	struct output *output = context;
	int result = deliver_all(output);
	pthread_mutex_lock(&output->lock);
	output->result = result;
	output->status.ended = true;
	pthread_mutex_unlock(&output->lock);
	eventfd_write(output->ended_fd, 1);
	return NULL;
}

int output_create(struct output **created, struct output_stage stage, struct error *error)
{
	struct output *output = malloc(sizeof(*output));
	if (!output)
		return error_no_memory(error);
	*output = (struct output){
		.stage = stage,
		.packer = format_packer_create(),
		.ended_fd = eventfd(0, EFD_CLOEXEC),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	int number = output->ended_fd < 0 ? EMFILE
		     : !output->packer	  ? ENOMEM
				       : pthread_create(&output->thread, NULL, run_thread, output);
	if (number) {
		output_destroy(output);
		return error_set(error, number, "cannot start the output thread: %s",
				 strerror(number));
	}
	output->started = true;
	*created = output;
	return 0;
}

static void do_nothing(int number UNUSED)
{
}

/*
 * Signals the thread until it ends. Once is not enough, since that signal may arrive just before
 * the thread blocks.
 */
static void interrupt_thread(struct output *output)
{
	enum {
		RETRY_MS = 20
	};
	struct pollfd ended = {.fd = output->ended_fd, .events = POLLIN};
	while (poll(&ended, 1, RETRY_MS) != 1) {
		sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = do_nothing}, NULL);
		pthread_kill(output->thread, SIGRTMIN);
	}
}

static void stop_thread(struct output *output)
{
	pthread_mutex_lock(&output->lock);
	output->abandoned = true;
	pthread_mutex_unlock(&output->lock);
	output_close(output);
	interrupt_thread(output);
	pthread_join(output->thread, NULL);
}

void output_destroy(struct output *output)
{
	if (!output)
		return;
	if (output->started)
		stop_thread(output);
	for (struct queued_chunk *queued = output->first, *next; queued; queued = next) {
		next = queued->next;
		release(queued);
	}
	cleanup_close(&output->ended_fd);
	format_packer_destroy(output->packer);
	buffer_deinit(&output->packed);
	free(output);
}

int output_push(struct output *output, struct format_encoder *encoder, struct output_place place,
		struct error *error)
{
	struct queued_chunk *queued = calloc(1, sizeof(*queued));
	if (!queued)
		return error_no_memory(error);
	queued->place = place;
	int result = format_encoder_take(encoder, &queued->chunk, error);
	if (result < 0) {
		release(queued);
		return result;
	}
	pthread_mutex_lock(&output->lock);
	*(output->first ? &output->last->next : &output->first) = queued;
	output->last = queued;
	output->status.queued += memory_of(queued);
	pthread_mutex_unlock(&output->lock);
	pthread_cond_signal(&output->changed);
	return 0;
}

void output_close(struct output *output)
{
	pthread_mutex_lock(&output->lock);
	output->closed = true;
	pthread_mutex_unlock(&output->lock);
	pthread_cond_signal(&output->changed);
}

int output_check(struct output *output, struct output_status *status, struct error *error)
{
	pthread_mutex_lock(&output->lock);
	*status = output->status;
	int result = output->result;
	pthread_mutex_unlock(&output->lock);
	if (result)
		*error = output->error;
	return result;
}

int output_fd(const struct output *output)
{
	return output->ended_fd;
}
