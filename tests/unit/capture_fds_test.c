/*
 * What waits were on, with the test playing the kernel, the threads of one process, and a recorder
 * that lags behind them.
 */
#include <inttypes.h>

#include "base/hash.h"
#include "base/units.h"
#include "capture/fds.h"
#include "tests/support/capture_rig.h"

enum {
	READ,
	CLOSE,
	HIDE,
	CONNECT,
	CLOSE_RANGE,
	FIRST_TID = 10,
	THREADS_MAX = 3,
	FDS = 2,
	UNSHARE = 2, /* a flag of close_range() */
	RECORDS_MAX = 64,
	WAITS_MAX = 4096,
};

static const struct fd_call calls[FD_CALL_NUMBERS] = {
	[READ] = {.name = "read", .role = FD_CALL_USES},
	[CLOSE] = {.name = "dup2", .role = FD_CALL_CLOSES},
	[HIDE] = {.name = "io_uring_enter", .role = FD_CALL_HIDES},
	[CONNECT] = {.name = "connect", .role = FD_CALL_USES, .connects = true},
	[CLOSE_RANGE] = {.name = "close_range", .role = FD_CALL_CLOSES_MANY},
};

static const char format[] = "name: sys_enter\nID: 400\nformat:\n"
			     "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
			     "\tfield:long id;\toffset:8;\tsize:8;\tsigned:1;\n"
			     "\tfield:unsigned long args[6];\toffset:16;\tsize:48;\tsigned:0;\n\n"
			     "print fmt: \"%ld\", REC->id\n";

struct actor {
	int call; /* that it is in, or -1 */
	uint32_t fd;
	unsigned file; /* that its read is on */
	bool has_closed;
	bool is_asleep;
};

struct world {
	struct rig *rig;
	bool is_traced;
	bool has_sockets;	 /* its files are UDP sockets */
	uint32_t entries, exits; /* capture's numbers for the two tracepoints */
	uint64_t now;
	unsigned files[FDS]; /* by descriptor */
	unsigned file_count;
	struct actor actors[THREADS_MAX];
	/* Written, and not yet drained. */
	struct perf_record records[RECORDS_MAX];
	uint64_t raw[RECORDS_MAX][3];
	size_t record_count;
	/* The truth: the file of the sleep that began at each time. */
	unsigned file_at[WAITS_MAX];
};

static struct perf_record *write_record(struct world *world, uint32_t type, uint32_t tid)
{
	assert_true(world->record_count < RECORDS_MAX);
	struct perf_record *record = &world->records[world->record_count++];
	*record = (struct perf_record){type, .pid = FIRST_TID, .tid = tid, .time = ++world->now};
	return record;
}

static void drain(struct world *world)
{
	struct rig *rig = world->rig;
	for (size_t i = 0; i < world->record_count; i++)
		rig_ok(rig, capture_take(rig->capture, &world->records[i], &rig->error));
	world->record_count = 0;
}

static void begin(struct world *world, void **state, size_t threads, bool is_traced)
{
	struct rig *rig = *state;
	*world = (struct world){rig, is_traced, .now = 1, .files = {1, 2}, .file_count = FDS};
	struct perf_event_attr attr = {.sample_type = FAKE_SAMPLE_TYPE, .sample_id_all = 1};
	struct capture_event event = {&attr, CAPTURE_CALL_ENTRIES, 0, format};
	rig_ok(rig, capture_add_event(rig->capture, &event, &world->entries, &rig->error));
	event.role = CAPTURE_CALL_EXITS;
	rig_ok(rig, capture_add_event(rig->capture, &event, &world->exits, &rig->error));
	capture_follow_fds(rig->capture, calls);
	capture_trace_calls_from(rig->capture, is_traced ? 1 : UINT64_MAX);
	rig_ok(rig, capture_start_segment(rig->capture, 1, &rig->error));
	struct perf_record *exec = write_record(world, PERF_RECORD_COMM, FIRST_TID);
	exec->misc = PERF_RECORD_MISC_COMM_EXEC;
	exec->comm = "main";
	for (uint32_t i = 0; i < THREADS_MAX; i++)
		world->actors[i].call = -1;
	for (uint32_t tid = FIRST_TID + 1; tid < FIRST_TID + threads; tid++) {
		write_record(world, PERF_RECORD_FORK, tid)->family =
			(struct perf_family){FIRST_TID, FIRST_TID};
		write_record(world, PERF_RECORD_SWITCH, tid);
	}
	drain(world);
	buffer_clear(&rig->log);
}

static void trace(struct world *world, uint32_t thread, uint32_t event)
{
	if (!world->is_traced)
		return;
	uint64_t *raw = world->raw[world->record_count];
	struct perf_record *record = write_record(world, PERF_RECORD_SAMPLE, FIRST_TID + thread);
	raw[1] = (uint64_t)world->actors[thread].call;
	raw[2] = world->actors[thread].fd;
	record->event = event;
	record->sample = (struct perf_sample){.raw = (const uint8_t *)raw,
					      .raw_size = sizeof(world->raw[0]),
					      .abi = PERF_SAMPLE_REGS_ABI_64};
}

static void enter(struct world *world, uint32_t thread, int call, uint32_t fd)
{
	world->actors[thread] = (struct actor){.call = call, .fd = fd, .file = world->files[fd]};
	trace(world, thread, world->entries);
}

static void leave(struct world *world, uint32_t thread)
{
	trace(world, thread, world->exits);
	world->actors[thread].call = -1;
}

static void set_asleep(struct world *world, uint32_t thread, bool is_asleep)
{
	struct actor *actor = &world->actors[thread];
	write_record(world, PERF_RECORD_SWITCH, FIRST_TID + thread)->misc =
		is_asleep ? PERF_RECORD_MISC_SWITCH_OUT : 0;
	actor->is_asleep = is_asleep;
	world->file_at[world->now] = is_asleep && actor->call == READ ? actor->file : 0;
}

static void replace(struct world *world, uint32_t thread, uint32_t fd)
{
	enter(world, thread, CLOSE, fd);
	world->files[fd] = ++world->file_count;
	leave(world, thread);
}

static void read_briefly(struct world *world, uint32_t thread, uint32_t fd)
{
	enter(world, thread, READ, fd);
	set_asleep(world, thread, true);
	set_asleep(world, thread, false);
	leave(world, thread);
}

/* Looks at the world as it is now, which may be later than the records that capture has had. */
static bool make_sighting(struct world *world)
{
	struct rig *rig = world->rig;
	struct fd_sighting sighting = {.began = ++world->now, .fresh_until = UINT64_MAX};
	if (!capture_next_fd_request(rig->capture, NS_PER_S, &sighting.request))
		return false;
	const struct actor *actor = &world->actors[sighting.request.tid - FIRST_TID];
	char name[16] = "";
	if (sighting.request.call || (actor->is_asleep && actor->call == READ)) {
		sighting.call = &calls[READ];
		sighting.fds[sighting.fd_count++] =
			sighting.request.call ? sighting.request.fd : actor->fd;
		(void)snprintf(name, sizeof(name), "file%u", world->files[sighting.fds[0]]);
		sighting.found =
			(struct event_wait_fd){world->has_sockets ? FD_UDP : FD_FILE, .name = name};
	} else if (!actor->is_asleep) {
		sighting.found.kind = FD_UNSEEN;
	}
	sighting.ended = ++world->now;
	drain(world);
	rig_ok(rig, capture_take_fd_sighting(rig->capture, &sighting, &rig->error));
	return true;
}

/* Gives what each wait was said to be on since the last call, as "file1 unproven ". */
static const char *settle(struct world *world)
{
	static char said[256];
	drain(world);
	while (make_sighting(world))
		continue;
	size_t length = 0;
	said[0] = '\0';
	const char *log = buffer_text(&world->rig->log);
	for (char name[16]; (log = strstr(log, "wait-fd")) && sscanf(log++, "%*s %*u %15s", name);)
		length += (size_t)snprintf(said + length, sizeof(said) - length, "%s ", name);
	buffer_clear(&world->rig->log);
	return said;
}

static struct world world;

TEST(a_short_wait_is_named_afterwards_and_its_events_stay_in_order)
{
	begin(&world, state, 1, true);
	read_briefly(&world, 0, 0);
	drain(&world);
	assert_null(strstr(buffer_text(&world.rig->log), "switch-in"));
	assert_true(make_sighting(&world));
	assert_string_equal(buffer_text(&world.rig->log),
			    "4 switch-out 10 blocked -\n4 wait-fd 10 file1\n5 switch-in 10\n");
	settle(&world);
	read_briefly(&world, 0, 0);
	drain(&world);
	assert_false(make_sighting(&world));
	assert_string_equal(settle(&world), "file1 ");
}

TEST(a_name_that_is_the_same_before_and_after_does_not_hold_in_between)
{
	begin(&world, state, 1, true);
	read_briefly(&world, 0, 0);
	assert_string_equal(settle(&world), "file1 ");
	replace(&world, 0, 0);
	read_briefly(&world, 0, 0);
	replace(&world, 0, 0);
	world.files[0] = 1;
	read_briefly(&world, 0, 0);
	assert_string_equal(settle(&world), "unproven file1 ");
}

TEST(a_descriptor_that_another_thread_replaces_during_the_wait_is_unknown)
{
	begin(&world, state, 2, true);
	enter(&world, 0, READ, 0);
	set_asleep(&world, 0, true);
	replace(&world, 1, 1);
	assert_string_equal(settle(&world), "file1 ");
	set_asleep(&world, 0, false);
	leave(&world, 0);
	enter(&world, 0, READ, 1);
	set_asleep(&world, 0, true);
	replace(&world, 1, 1);
	assert_string_equal(settle(&world), "unproven ");
}

TEST(without_traced_calls_the_other_threads_must_not_have_run)
{
	begin(&world, state, 2, false);
	set_asleep(&world, 1, true);
	set_asleep(&world, 0, true);
	assert_string_equal(settle(&world), "unseen unseen none none ");
	set_asleep(&world, 0, false);
	enter(&world, 0, READ, 0);
	set_asleep(&world, 0, true);
	assert_string_equal(settle(&world), "unseen file1 ");
	set_asleep(&world, 0, false);
	set_asleep(&world, 1, false);
	set_asleep(&world, 0, true);
	assert_string_equal(settle(&world), "unseen unproven ");
}

TEST(a_process_with_a_ring_is_treated_as_untraced)
{
	begin(&world, state, 1, true);
	read_briefly(&world, 0, 0);
	enter(&world, 0, HIDE, 0);
	leave(&world, 0);
	read_briefly(&world, 0, 0);
	assert_string_equal(settle(&world), "unproven unseen ");
}

TEST(a_udp_socket_is_named_only_since_its_last_connect)
{
	begin(&world, state, 1, true);
	world.has_sockets = true;
	read_briefly(&world, 0, 0);
	assert_string_equal(settle(&world), "file1 ");
	for (unsigned address = 3; address <= 4; address++) {
		enter(&world, 0, CONNECT, 0);
		world.files[0] = address;
		leave(&world, 0);
		read_briefly(&world, 0, 0);
	}
	assert_string_equal(settle(&world), "unproven file4 ");
}

TEST(threads_share_no_names_once_close_range_has_parted_their_tables)
{
	begin(&world, state, 2, true);
	world.actors[1] = (struct actor){.call = CLOSE_RANGE, .fd = UNSHARE};
	trace(&world, 1, world.entries);
	leave(&world, 1);
	read_briefly(&world, 0, 0);
	assert_string_equal(settle(&world), "unseen ");
}

TEST(a_new_segment_says_what_each_open_wait_is_on)
{
	begin(&world, state, 1, true);
	enter(&world, 0, READ, 1);
	set_asleep(&world, 0, true);
	settle(&world);
	rig_ok(world.rig, capture_start_segment(world.rig->capture, world.now, &world.rig->error));
	assert_string_equal(settle(&world), "file2 ");
}

static unsigned random_below(uint64_t *seed, unsigned limit)
{
	return (unsigned)(hash_u64(++*seed) % limit);
}

/* A replacement takes effect at any point in its call, and a call may block again and again. */
static void act(uint64_t *seed, uint32_t thread)
{
	struct actor *actor = &world.actors[thread];
	unsigned choice = random_below(seed, 8);
	if (actor->is_asleep) {
		if (choice < (thread ? 1 : 4))
			set_asleep(&world, thread, false);
	} else if (actor->call == CLOSE && !actor->has_closed) {
		actor->has_closed = true;
		world.files[actor->fd] = 1 + random_below(seed, 3);
	} else if (choice < 3) {
		set_asleep(&world, thread, true);
	} else if (actor->call >= 0) {
		leave(&world, thread);
	} else {
		enter(&world, thread, choice < 6 ? READ : CLOSE, random_below(seed, FDS));
	}
}

/* The records that have not been drained are lost. */
static void overflow(void)
{
	uint64_t since = world.record_count ? world.records[0].time : world.now;
	world.record_count = 0;
	struct perf_record *record = write_record(&world, PERF_RECORD_LOST, PERF_NO_TASK);
	record->loss = (struct perf_loss){1, since, world.now, false};
	drain(&world);
}

static unsigned count_right_names(void)
{
	uint64_t began[THREADS_MAX] = {0}, time;
	unsigned named = 0, tid, file;
	char type[16];
	for (const char *line = buffer_text(&world.rig->log); *line;
	     line = strchr(line, '\n') + 1) {
		int fields = sscanf(line, "%" SCNu64 " %15s %u file%u", &time, type, &tid, &file);
		if (fields == 3 && !strcmp(type, "switch-out"))
			began[tid - FIRST_TID] = time;
		if (fields == 4) {
			assert_int_equal(file, world.file_at[began[tid - FIRST_TID]]);
			named++;
		}
	}
	return named;
}

TEST(no_order_of_calls_switches_sightings_and_losses_gives_a_wrong_name)
{
	unsigned named[2] = {0};
	for (uint64_t run = 0; run < 600; run++) {
		void *rig;
		uint64_t seed = run << 32;
		uint32_t threads = 1 + run % THREADS_MAX;
		assert_int_equal(rig_set_up(&rig), 0);
		begin(&world, &rig, threads, run % 2);
		while (world.now < WAITS_MAX / 2) {
			unsigned choice = random_below(&seed, 400);
			if (!choice)
				overflow();
			else if (choice < 40 || world.record_count == RECORDS_MAX - 1)
				drain(&world);
			else if (choice < 100)
				make_sighting(&world);
			else
				act(&seed, random_below(&seed, threads));
		}
		named[run % 2] += count_right_names();
		assert_int_equal(rig_tear_down(&rig), 0);
	}
	assert_true(named[false] > 100 && named[true] > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(a_short_wait_is_named_afterwards_and_its_events_stay_in_order),
		RIGGED(a_name_that_is_the_same_before_and_after_does_not_hold_in_between),
		RIGGED(a_descriptor_that_another_thread_replaces_during_the_wait_is_unknown),
		RIGGED(without_traced_calls_the_other_threads_must_not_have_run),
		RIGGED(a_process_with_a_ring_is_treated_as_untraced),
		RIGGED(a_udp_socket_is_named_only_since_its_last_connect),
		RIGGED(threads_share_no_names_once_close_range_has_parted_their_tables),
		RIGGED(a_new_segment_says_what_each_open_wait_is_on),
		cmocka_unit_test(
			no_order_of_calls_switches_sightings_and_losses_gives_a_wrong_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
