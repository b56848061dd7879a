#include "record/session.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/random.h>

#include "base/clock.h"
#include "record/console.h"
#include "record/describe.h"
#include "record/names/process_view.h"
#include "record/procfs.h"
#include "record/target/attach.h"
#include "record/waits/thread_files.h"
#include "unwind/registers.h"

enum {
	QUEUE_MAX = 32 << 20,
	SEGMENT_MAX = 32 << 20,
	/* After a signal, how long a write may make no progress before we give up on it. */
	STALL_PATIENCE_MS = 5000,
	/* How long a pipe's reader may be kept waiting for late names. */
	PIPE_PATIENCE_S = 10,
};

static void close_events_and_rings(struct session *session)
{
	spiller_stop(&session->spiller);
	waits_destroy(TAKE(session->waits));
	fds_destroy(TAKE(session->fds));
	counters_deinit(&session->counters);
	events_deinit(&session->events);
	script_watch_deinit(&session->script_watch);
	capture_destroy(TAKE(session->capture));
	rings_deinit(&session->rings);
	plan_deinit(&session->plan);
}

void session_deinit(struct session *session)
{
	priority_stop(&session->priority);
	close_events_and_rings(session);
	names_destroy(session->names);
	jit_modules_deinit(&session->late);
	output_destroy(session->output);
	stream_deinit(&session->stream);
	destination_deinit(&session->destination);
	target_deinit(&session->target);
	cleanup_close(&session->epoll);
}

static int admit_record(void *target, const struct perf_record *record, struct error *error)
{
	bool admitted;
	TRY(target_admit(target, record, &admitted, error));
	return admitted;
}

static uint64_t random_id(void)
{
	uint64_t id;
	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = hash_pair(clock_read(CLOCK_REALTIME), (uint64_t)getpid());
	return id;
}

static int create_pipeline(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	TRY(stream_init(&session->stream, session->output,
			(struct stream_limits){QUEUE_MAX, SEGMENT_MAX}, error));
	session->names = names_create(&session->stream.sink);
	if (!session->names)
		return error_no_memory(error);
	struct capture_settings settings = {
		.sink = &session->stream.sink,
		.host = names_host(session->names),
		.machine = UNWIND_HOST_MACHINE,
		.recording = random_id(),
		.chain_max = (uint32_t)procfs_setting("perf_event_max_stack", 0),
		.pid_namespace = procfs_in_pid_namespace(),
		.admit = options->target == TARGET_COMMAND && !options->own_cgroup ? NULL
										   : admit_record,
		.admit_context = &session->target,
	};
	if (!options->no_python) {
		settings.host.read_ranges = process_view_read_ranges;
		settings.host.cpu = sched_getcpu;
	}
	TRY(capture_create(&settings, &session->capture, error));
	TRY(describe_recording(session->capture, options, &session->plan, error));
	if (options->argv)
		TRY(argv_reader_start(&session->argv, session->capture, error));
	return plan_declare(&session->plan, session->capture, error);
}

static int open_events(struct session *session, struct error *error)
{
	session->events = (struct events){
		.plan = &session->plan,
		.rings = &session->rings,
		.capture = session->capture,
	};
	session->script_watch = (struct script_watch){
		.events = &session->events,
		.priority = &session->priority,
		.epoll = session->epoll,
		.sees_all_tasks = session->options->target == TARGET_SYSTEM,
	};
	if (!session->options->no_sched) {
		session->waits = waits_create(&session->events,
					      session->options->call_graph != CALL_GRAPH_NONE);
		if (!session->waits)
			return error_no_memory(error);
	}
	if (session->options->fds)
		TRY(fds_create(&session->events, session->options, &session->fds, error));
	TRY(events_add_rings(&session->events, session->options->target != TARGET_COMMAND, error));
	TRY(target_open(&session->target, &session->events, session->command->pid, error));
	TRY(counters_open(&session->counters, &session->target, &session->events,
			  session->command->pid, &session->stream.sink, error));
	return hotplug_init(&session->hotplug, &session->events, &session->stream.sink, error);
}

static int watch(struct session *session, int fd, void *tag, struct error *error)
{
	struct epoll_event interest = {.events = EPOLLIN, .data.ptr = tag};
	if (epoll_ctl(session->epoll, EPOLL_CTL_ADD, fd, &interest))
		return error_from_errno(error, "epoll_ctl");
	return 0;
}

static int open_output(struct session *session, struct error *error)
{
	/*
	 * Opening a FIFO waits for its reader. Signals are blocked only afterwards, so that they
	 * can end that wait.
	 */
	TRY(destination_open(&session->destination, session->options, error));
	TRY(signals_init(session->signals, error));
	TRY(output_create(&session->output, destination_stage(&session->destination), error));

	TRY(watch(session, session->signals->fd, session->signals, error));
	return watch(session, output_fd(session->output), session->output, error);
}

static int announce_notes(struct session *session, struct error *error)
{
	uint64_t asked = session->options->ring_size, got = session->rings.sizes.heavy;
	if (got < asked)
		console_say(
			"-m: rings of %s do not fit the lock limit, so they are %s; use sudo, or raise 'ulimit -l'",
			units_size(asked).text, units_size(got).text);
	if (!procfs_is_ours())
		console_say(
			"/proc is missing or belongs to another PID namespace, so names and stacks may be missing; mount this one's with 'mount -t proc proc /proc'");
	return notes_announce(&session->plan.notes, session->capture, error);
}

int session_start(struct session *session, struct error *error)
{
	const struct options *options = session->options;
	attach_raise_limit();
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session->epoll < 0)
		return error_from_errno(error, "epoll_create");
	TRY(target_find(&session->target, options, session->command->pid, error));
	TRY(plan_make(&session->plan, options, error));
	TRY(rings_open(&session->rings, options, session->epoll, error));
	TRY(plan_fit(&session->plan, options, session->rings.sizes.heavy, error));
	TRY(target_fit_plan(&session->target, &session->plan, &session->rings));
	plan_merge_events(&session->plan, &session->rings);
	TRY(open_output(session, error));
	TRY(create_pipeline(session, error));
	TRY(open_events(session, error));
	TRY(announce_notes(session, error));

	session->priority.is_prompt = options->argv || options->fds;
	priority_raise(&session->priority);
	spiller_start(&session->spiller, session->capture);
	priority_watch(&session->priority, priority_crowd_min());
	TRY(target_begin(&session->target, &session->events, error));
	fds_begin(session->fds);
	session->start = clock_now() + options->delay;
	capture_start_at(session->capture, session->start);
	session->boundaries = boundaries_from(options, session->start);
	counters_begin(&session->counters, session->start);
	priority_expect(&session->priority, clock_now());
	int result = options->command ? command_release(session->command, error) : 0;
	session->exec_failed = result < 0;
	return result;
}

int session_summarize(struct session *session, uint64_t now, struct summary *summary,
		      struct error *error)
{
	struct output_status status;
	TRY(output_check(session->output, &status, error));
	*summary = (struct summary){
		.counts = capture_counts(session->capture),
		.duration = now - MIN(session->start, now),
		.written = session->options->last ? 0 : status.written,
		.signal = session->interrupted,
		.dropped = stream_dropped(&session->stream),
		.standing = session->priority.standing,
		.losses_exact = session->plan.common.read_format != 0,
		.ended_in_delay = now < session->start,
	};
	struct capture_times own;
	if (summary->counts.threads >= priority_crowd_min() && procfs_is_ours() &&
	    thread_read_times(NULL, (uint32_t)getpid(), (uint32_t)gettid(), &own))
		summary->crowded_out = own.queued;
	return 0;
}

static int await_output(struct session *session, struct output_status *status, struct error *error)
{
	struct pollfd waited[] = {
		{.fd = output_fd(session->output), .events = POLLIN},
		{.fd = session->signals->fd, .events = POLLIN},
	};
	uint64_t progress = 0;
	for (bool idle = false, told = false;;) {
		uint64_t before = progress;
		TRY(output_check(session->output, status, error));
		if (status->ended)
			return 0;
		progress = status->written + session->destination.flushed;
		bool stuck = idle && progress == before;
		if (stuck && session->interrupted)
			return error_set(
				error, ETIMEDOUT,
				"gave up on the output, which has stalled; the end of the recording is missing");
		if (stuck && !told)
			console_say("waiting for the output, which has stalled; Ctrl-C gives up");
		told |= stuck;
		idle = poll(waited, ARRAY_LENGTH(waited), STALL_PATIENCE_MS) == 0;
		int number = signals_take(session->signals, session->command->pid);
		if (number) {
			session->interrupted = number;
			idle |= told;
		}
	}
}

int session_finish(struct session *session, struct summary *summary, struct error *error)
{
	output_close(session->output);
	TRY(session_summarize(session, session->end, summary, error));
	/* This is slow, so it is done while the output thread finishes. */
	close_events_and_rings(session);
	if (session->command->pid)
		session->late = names_take_jit(session->names);
	names_destroy(TAKE(session->names));
	struct output_status status = {0};
	TRY(await_output(session, &status, error));
	priority_stop(&session->priority);
	session->finished = clock_now();
	jit_modules_await_names(&session->late, session->end);
	struct destination *destination = &session->destination;
	summary->written = session->options->last ? destination->past.size : status.written;
	summary->kept = recent_past_duration(&destination->past);
	summary->files = destination->series.finished;
	summary->stem = destination->series.stem;
	return output_file_locate(&destination->file, error);
}

int session_poll_late_names(struct session *session, bool *awaiting, struct error *error)
{
	TRY(jit_modules_poll_late(&session->late, awaiting, error));
	if (!*awaiting || !destination_is_stream(&session->destination) ||
	    clock_now() < session->finished + PIPE_PATIENCE_S * NS_PER_S)
		return 0;
	*awaiting = false;
	console_say(
		"closing the output, so any names that %s gives its generated code from now on will be missing; record to a file to wait for them",
		session->command->program);
	return 0;
}

int session_add_late_names(struct session *session, struct error *error)
{
	struct stream *stream = &session->stream;
	uint32_t modules = stream->modules;
	TRY(jit_modules_send_late(&session->late, modules, error));
	if (stream->modules == modules)
		return 0;
	struct event end = {.type = EVENT_END, .cpu = EVENT_NO_CPU, .time = session->end};
	TRY(event_send(&stream->sink, &end, error));

	output_destroy(TAKE(session->output));
	TRY(output_create(&session->output, destination_appendix(&session->destination), error));
	stream->output = session->output;
	TRY(stream_cut(stream, error));
	output_close(session->output);
	struct output_status status;
	TRY(await_output(session, &status, error));
	if (!session->options->quiet)
		console_say("added the names of generated code that came after the end");
	return 0;
}
