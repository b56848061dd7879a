#include "tests/support/busy_server.h"

#include <string.h>

#include "base/hash.h"
#include "event/info.h"
#include "event/stack_table.h"
#include "format/writer.h"

enum {
	CPUS = 16,
	FREQUENCY = 999,
	POOLS = 8,
	WORKERS = 320,
	SLOTS = 512, /* for the workers, and the short-lived threads that are alive at once */
	QUEUE_MIN = 4,
	PID = 1000,
	PID_MAX = 4 << 20,
	STORM_PERIOD = 211,

	FUNCTIONS = 5000,
	FUNCTION_SIZE = 0x100,
	TRUNK_DEPTH = 8,
	POOL_STACKS = 500,
	POOL_WAITS = 50,
	PROGRAM = 1, /* modules */
	KERNEL = 2,
};

/* A pool's wait n is of kind n modulo their number. Its length is `shortest` times 1 to 256. */
static const struct {
	const char *function;
	enum task_state state;
	uint64_t shortest;
	bool by_interrupt;
} kinds[] = {
	{"futex_wait", TASK_SLEEPING, 5 * NS_PER_US, false},
	{"tcp_recvmsg", TASK_SLEEPING, 50 * NS_PER_US, true},
	{"pipe_read", TASK_SLEEPING, 20 * NS_PER_US, false},
	{"preempt_schedule_irq", TASK_RUNNABLE, 0, false},
	{"ep_poll", TASK_SLEEPING, 200 * NS_PER_US, false},
	{"io_schedule", TASK_UNINTERRUPTIBLE, 100 * NS_PER_US, true},
	{"do_nanosleep", TASK_SLEEPING, NS_PER_MS, true},
};

/* The kernel's functions are numbered: first those of the kinds, and then these. */
enum {
	KINDS = ARRAY_LENGTH(kinds),
	SYSCALL = KINDS,
	SCHEDULE,
	INTERRUPT,
	WAKE_UP,
};
static const char *const kernel_functions[] = {"do_syscall_64", "schedule", "common_interrupt",
					       "try_to_wake_up"};
static const char *const counters[] = {"task-clock", "cycles", "instructions", "page-faults"};

struct thread {
	uint32_t tid; /* 0 if the slot is free */
	uint32_t pool;
	uint32_t runs; /* times that it got a CPU */
	uint32_t wait; /* its latest, among those of its pool */
	enum task_state state;
	uint64_t due; /* of the threads that are asleep, the one that is due first is woken next */
};

/* Threads are named by their slots. Times count from the recording's start. */
struct simulation {
	const struct busy_server *server;
	struct error *error;
	struct stack_table table;
	uint64_t now, draws, switches, forks, segments;
	struct thread threads[SLOTS];
	uint32_t running[CPUS];
	uint32_t queue[SLOTS], queued;	  /* waiting for a CPU, in order */
	uint32_t asleep[SLOTS], sleepers; /* in order of `due`, the latest first */
	/* The ids of stacks in this segment, or 0 until they are needed. */
	struct pool_stacks {
		uint32_t work[POOL_STACKS], wait[POOL_WAITS], wake[POOL_WAITS];
	} stacks[POOLS];
};

static uint32_t draw(struct simulation *sim, uint32_t count)
{
	return (uint32_t)((hash_pair(sim->draws++, 0) >> 32) * count >> 32);
}

/* Low numbers are drawn far more often than high ones. */
static uint32_t draw_skewed(struct simulation *sim, uint32_t count)
{
	return draw(sim, 1 + draw(sim, 1 + draw(sim, count)));
}

static int emit(struct simulation *sim, uint32_t tid, uint32_t cpu, struct event event)
{
	event.tid = tid;
	event.cpu = cpu;
	event.time = NS_PER_S + sim->now;
	return event_send(sim->table.sink, &event, sim->error);
}

static int define(struct simulation *sim, struct event event)
{
	return emit(sim, 0, EVENT_NO_CPU, event);
}

static int call(struct simulation *sim, uint32_t module, uint64_t function, uint32_t *stack)
{
	uint32_t frame;
	TRY(stack_table_add_frame(&sim->table, module, (1 + function % FUNCTIONS) * FUNCTION_SIZE,
				  NULL, &frame, sim->error));
	return stack_table_add_stack(&sim->table, *stack, frame, stack, sim->error);
}

/* A trunk that all pools share, and then a tree in which each function has three callees. */
static int work_stack(struct simulation *sim, uint32_t pool, uint32_t number, uint32_t *stack)
{
	uint32_t *known = &sim->stacks[pool].work[number];
	if (!*known) {
		if (number)
			TRY(work_stack(sim, pool, (number - 1) / 3, known));
		for (uint32_t depth = 0; !number && depth < TRUNK_DEPTH; depth++)
			TRY(call(sim, PROGRAM, depth, known));
		TRY(call(sim, PROGRAM, hash_pair(pool, number), known));
	}
	*stack = *known;
	return 0;
}

static int wait_stack(struct simulation *sim, const struct thread *thread, uint32_t *stack)
{
	uint32_t *known = &sim->stacks[thread->pool].wait[thread->wait];
	if (!*known) {
		TRY(work_stack(sim, thread->pool, POOL_STACKS - 1 - thread->wait * 7, known));
		TRY(call(sim, KERNEL, SYSCALL, known));
		TRY(call(sim, KERNEL, thread->wait % KINDS, known));
		TRY(call(sim, KERNEL, SCHEDULE, known));
	}
	*stack = *known;
	return 0;
}

static int wake_stack(struct simulation *sim, const struct thread *woken, uint32_t *stack)
{
	uint32_t *known = &sim->stacks[woken->pool].wake[woken->wait];
	bool by_interrupt = kinds[woken->wait % KINDS].by_interrupt;
	if (!*known) {
		if (!by_interrupt)
			TRY(work_stack(sim, woken->pool, POOL_STACKS - 2 - woken->wait * 7, known));
		TRY(call(sim, KERNEL, by_interrupt ? INTERRUPT : SYSCALL, known));
		TRY(call(sim, KERNEL, WAKE_UP, known));
	}
	*stack = *known;
	return 0;
}

static bool takes_stack(const struct simulation *sim)
{
	return !sim->server->is_storm || sim->switches % STORM_PERIOD == 0;
}

static int name_thread(struct simulation *sim, const struct thread *thread, struct event_task task)
{
	char comm[16];
	(void)snprintf(comm, sizeof(comm), "pool%c-worker", 'a' + thread->pool);
	task.pid = PID;
	task.comm = comm;
	return emit(sim, thread->tid, EVENT_NO_CPU, (struct event){EVENT_TASK, .task = task});
}

static int define_function(struct simulation *sim, uint32_t module, uint64_t number,
			   const char *name)
{
	return define(sim,
		      (struct event){EVENT_SYMBOL, .symbol = {module, (1 + number) * FUNCTION_SIZE,
							      FUNCTION_SIZE, name, 0, 0}});
}

static int define_code(struct simulation *sim)
{
	struct event_module module = {PROGRAM, MODULE_PROGRAM, MODULE_PACKED, .path = "/synthetic"};
	TRY(define(sim, (struct event){EVENT_MODULE, .module = module}));
	module = (struct event_module){KERNEL, MODULE_KERNEL, MODULE_PACKED, .path = "[kernel]"};
	TRY(define(sim, (struct event){EVENT_MODULE, .module = module}));
	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		char name[64];
		(void)snprintf(name, sizeof(name), "subsystem_%u_handle_request_%u", i % 37, i);
		TRY(define_function(sim, PROGRAM, i, name));
	}
	for (uint32_t i = 0; i <= WAKE_UP; i++)
		TRY(define_function(sim, KERNEL, i,
				    i < KINDS ? kinds[i].function : kernel_functions[i - KINDS]));
	return 0;
}

static int define_settings(struct simulation *sim)
{
	const struct event_info info[] = {
		{INFO_COMMAND, "synthesize"},
		{INFO_CPUS, "0-15"},
		{INFO_SCHED, "stacks"},
		{INFO_WAKERS, sim->server->has_wakers ? "target" : "off"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(info); i++)
		TRY(define(sim, (struct event){EVENT_INFO, .info = info[i]}));
	struct event_source source = {.name = "cpu-clock",
				      .unit = UNIT_NANOSECONDS,
				      .frequency = FREQUENCY,
				      .period = NS_PER_S / FREQUENCY};
	TRY(define(sim, (struct event){EVENT_SOURCE, .source = source}));
	for (uint32_t i = 0; sim->server->counter_period && i < ARRAY_LENGTH(counters); i++) {
		source = (struct event_source){i + 1, counters[i], SOURCE_COUNTED,
					       i ? UNIT_EVENTS : UNIT_NANOSECONDS, .leader = i + 1};
		TRY(define(sim, (struct event){EVENT_SOURCE, .source = source}));
	}
	return 0;
}

static int begin_segment(struct simulation *sim)
{
	stack_table_clear(&sim->table);
	memset(sim->stacks, 0, sizeof(sim->stacks));
	TRY(define(sim, (struct event){EVENT_SEGMENT, .segment = {1, sim->segments++}}));
	TRY(define_settings(sim));
	TRY(define_code(sim));
	for (const struct thread *thread = sim->threads; thread < sim->threads + SLOTS; thread++) {
		struct event_task task = {.now.state = thread->state};
		if (!thread->tid)
			continue;
		if (thread->state > TASK_RUNNABLE && !sim->server->is_storm)
			TRY(wait_stack(sim, thread, &task.now.stack));
		TRY(name_thread(sim, thread, task));
	}
	return 0;
}

static void enqueue(struct simulation *sim, uint32_t slot)
{
	sim->threads[slot].state = TASK_RUNNABLE;
	sim->queue[sim->queued++] = slot;
}

/* One sleep in a thousand is far longer than its kind's usual ones. */
static void begin_wait(struct simulation *sim, uint32_t slot)
{
	struct thread *thread = &sim->threads[slot];
	thread->wait = draw_skewed(sim, POOL_WAITS);
	thread->state = kinds[thread->wait % KINDS].state;
	if (thread->state == TASK_RUNNABLE) {
		enqueue(sim, slot);
		return;
	}
	uint64_t length = kinds[thread->wait % KINDS].shortest * (1 + draw(sim, 256));
	thread->due = sim->now + (slot < WORKERS && !draw(sim, 1000) ? length * 32 : length);
	uint32_t at = sim->sleepers++;
	for (; at && sim->threads[sim->asleep[at - 1]].due < thread->due; at--)
		sim->asleep[at] = sim->asleep[at - 1];
	sim->asleep[at] = slot;
}

static int wake_next(struct simulation *sim, uint32_t cpu)
{
	uint32_t slot = sim->asleep[--sim->sleepers];
	const struct thread *thread = &sim->threads[slot];
	enqueue(sim, slot);
	if (!sim->server->has_wakers)
		return 0;
	struct event_wake wake = {WAKER_INTERRUPT, .subsampled = sim->server->is_storm};
	if (!kinds[thread->wait % KINDS].by_interrupt) {
		wake.kind = WAKER_TASK;
		wake.tid = sim->threads[sim->running[cpu]].tid;
	}
	if (takes_stack(sim))
		TRY(wake_stack(sim, thread, &wake.stack));
	return emit(sim, thread->tid, cpu, (struct event){EVENT_WAKE, .wake = wake});
}

static int fork_thread(struct simulation *sim, const struct thread *parent)
{
	uint32_t slot = WORKERS;
	while (slot < SLOTS && sim->threads[slot].tid)
		slot++;
	if (slot == SLOTS)
		return 0;
	uint32_t tid = PID + WORKERS + (uint32_t)(sim->forks++ % PID_MAX);
	sim->threads[slot] = (struct thread){.tid = tid, .pool = parent->pool};
	enqueue(sim, slot);
	return name_thread(sim, &sim->threads[slot],
			   (struct event_task){TASK_FORKED, .parent_tid = parent->tid});
}

/* A short-lived thread runs, waits, runs again and exits. */
static int leave_cpu(struct simulation *sim, uint32_t cpu)
{
	uint32_t slot = sim->running[cpu];
	struct thread *thread = &sim->threads[slot];
	if (slot >= WORKERS && thread->runs == 2) {
		TRY(emit(sim, thread->tid, cpu, (struct event){.type = EVENT_EXIT}));
		thread->tid = 0;
		return 0;
	}
	begin_wait(sim, slot);
	struct event_wait wait = {thread->state,
				  sim->server->is_storm ? WAIT_SUBSAMPLED : WAIT_AT_SWITCH, 0};
	if (takes_stack(sim))
		TRY(wait_stack(sim, thread, &wait.stack));
	return emit(sim, thread->tid, cpu, (struct event){EVENT_SWITCH_OUT, .wait = wait});
}

static int switch_threads(struct simulation *sim)
{
	uint32_t cpu = draw(sim, CPUS);
	sim->switches++;
	if (sim->forks < sim->now / NS_PER_US * sim->server->fork_rate / (NS_PER_S / NS_PER_US))
		TRY(fork_thread(sim, &sim->threads[sim->running[cpu]]));
	while (sim->queued < QUEUE_MIN)
		TRY(wake_next(sim, cpu));
	TRY(leave_cpu(sim, cpu));
	struct thread *next = &sim->threads[sim->running[cpu] = sim->queue[0]];
	memmove(sim->queue, sim->queue + 1, --sim->queued * sizeof(*sim->queue));
	next->state = TASK_RUNNING;
	next->runs++;
	return emit(sim, next->tid, cpu, (struct event){.type = EVENT_SWITCH_IN});
}

static int take_sample(struct simulation *sim, uint32_t cpu)
{
	const struct thread *thread = &sim->threads[sim->running[cpu]];
	struct event_sample sample = {.count = 1, .period = NS_PER_S / FREQUENCY};
	TRY(work_stack(sim, thread->pool, draw_skewed(sim, POOL_STACKS), &sample.stack));
	return emit(sim, thread->tid, cpu, (struct event){EVENT_SAMPLE, .sample = sample});
}

static int read_counters(struct simulation *sim)
{
	uint64_t period = sim->server->counter_period;
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		for (uint32_t i = 0; i < ARRAY_LENGTH(counters); i++) {
			struct event_counter counter = {i + 1, NS_PER_S + sim->now - period,
							i ? draw(sim, 1000000) : period, period,
							period};
			TRY(emit(sim, 0, cpu, (struct event){EVENT_COUNTER, .counter = counter}));
		}
	return 0;
}

static void start_workers(struct simulation *sim)
{
	for (uint32_t slot = 0; slot < WORKERS; slot++) {
		sim->threads[slot] = (struct thread){
			.tid = PID + slot, .pool = slot % POOLS, .state = TASK_RUNNING};
		if (slot < CPUS)
			sim->running[slot] = slot;
		else
			begin_wait(sim, slot);
	}
}

static int simulate(struct simulation *sim)
{
	const struct busy_server *server = sim->server;
	uint64_t next_segment = 0, next_sample = 1, next_switch = 1, samples = 0;
	uint64_t next_reading = server->counter_period ?: UINT64_MAX;
	start_workers(sim);
	for (;;) {
		sim->now = MIN(MIN(next_segment, next_reading), MIN(next_sample, next_switch));
		if (sim->now >= server->length)
			break;
		if (sim->now == next_reading) {
			TRY(read_counters(sim));
			next_reading += server->counter_period;
		} else if (sim->now == next_segment) {
			TRY(begin_segment(sim));
			next_segment += server->segment_length;
		} else if (sim->now == next_sample) {
			TRY(take_sample(sim, samples++ % CPUS));
			next_sample += NS_PER_S / FREQUENCY / CPUS;
		} else {
			TRY(switch_threads(sim));
			next_switch +=
				1 + draw(sim, (uint32_t)(2 * NS_PER_S / server->switch_rate));
		}
	}
	sim->now = server->length;
	if (sim->now == next_reading)
		TRY(read_counters(sim));
	return define(sim, (struct event){.type = EVENT_END});
}

int busy_server_write(const struct busy_server *server, FILE *file, struct error *error)
{
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(file);
	if (!writer)
		return error_no_memory(error);
	struct simulation sim = {server, error, .table.sink = format_writer_sink(writer)};
	int result = simulate(&sim);
	stack_table_deinit(&sim.table);
	return result < 0 ? result : format_writer_flush(writer, error);
}
