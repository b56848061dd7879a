/*
 * Writes a made-up recording to standard output; see USAGE.
 *
 * In the first form, eight threads are sampled at 1 kHz. Each of the STACKS distinct stacks occurs
 * at least once if there are enough samples, and a few of them take most of the rest, as in a real
 * profile. The second form writes the busy server of tests/support/busy_server.h.
 */
#include <unistd.h>

#include "base/hash.h"
#include "base/units.h"
#include "event/info.h"
#include "event/stack_table.h"
#include "format/writer.h"
#include "tests/support/busy_server.h"

#define USAGE                                                                                           \
	"usage: synthesize SAMPLES STACKS >FILE\n"                                                      \
	"       synthesize -d DURATION [-w] [-s] [-r RATE] [-f RATE] [-c PERIOD] [-g DURATION] >FILE\n" \
	"  -d  the length\n"                                                                            \
	"  -w  with wakers\n"                                                                           \
	"  -s  as in a storm: subsample the stacks of waits and wakers\n"                               \
	"  -r  switches a second (50000)\n"                                                             \
	"  -f  short-lived threads a second (0)\n"                                                      \
	"  -c  read counters this often\n"                                                              \
	"  -g  the length of a segment (40s)\n"

enum {
	THREADS = 8,
	FIRST_TID = 1000,
	FUNCTIONS = 5000,
	FUNCTION_SIZE = 0x100,
	TRUNK_DEPTH = 12,
	CALLEES = 3,
};

struct synthesis {
	const struct event_sink *sink;
	struct stack_table table;
	VECTOR(uint32_t) stacks;
	struct error error;
};

static int emit(struct synthesis *synthesis, struct event event)
{
	event.time += NS_PER_S;
	return event_send(synthesis->sink, &event, &synthesis->error);
}

static int describe(struct synthesis *synthesis)
{
	TRY(emit(synthesis, (struct event){.type = EVENT_SEGMENT, .segment = {.recording = 1}}));
	TRY(emit(synthesis,
		 (struct event){.type = EVENT_INFO, .info = {INFO_COMMAND, "synthesize"}}));
	TRY(emit(synthesis, (struct event){.type = EVENT_SOURCE,
					   .source = {.name = "cpu-clock",
						      .unit = UNIT_NANOSECONDS,
						      .frequency = 1000,
						      .period = NS_PER_MS}}));
	TRY(emit(synthesis, (struct event){.type = EVENT_MODULE,
					   .module = {.id = 1,
						      .kind = MODULE_PROGRAM,
						      .flags = MODULE_PACKED,
						      .path = "/synthetic"}}));
	for (uint32_t i = 1; i <= FUNCTIONS; i++) {
		char name[64];
		(void)snprintf(name, sizeof(name), "subsystem_%u_handle_request_%u", i % 37, i);
		TRY(emit(synthesis, (struct event){.type = EVENT_SYMBOL,
						   .symbol = {1, (uint64_t)i * FUNCTION_SIZE,
							      FUNCTION_SIZE, name, 0, 0}}));
	}
	for (uint32_t i = 0; i < THREADS; i++)
		TRY(emit(synthesis, (struct event){.type = EVENT_TASK,
						   .tid = FIRST_TID + i,
						   .task = {.pid = FIRST_TID, .comm = "worker"}}));
	return 0;
}

static int call(struct synthesis *synthesis, uint64_t function, uint32_t *stack)
{
	uint32_t frame;
	TRY(stack_table_add_frame(&synthesis->table, 1, (1 + function % FUNCTIONS) * FUNCTION_SIZE,
				  NULL, &frame, &synthesis->error));
	return stack_table_add_stack(&synthesis->table, *stack, frame, stack, &synthesis->error);
}

/* A trunk, then a tree in which each stack has CALLEES different callees. */
static int grow_stacks(struct synthesis *synthesis, uint64_t count)
{
	uint32_t stack = 0;
	for (uint64_t depth = 0; depth < TRUNK_DEPTH; depth++)
		TRY(call(synthesis, depth, &stack));
	TRY(vector_append(&synthesis->stacks, stack));
	for (uint64_t i = 0; i + 1 < count; i++) {
		stack = synthesis->stacks.items[i / CALLEES];
		TRY(call(synthesis, hash_u64(i / CALLEES) % FUNCTIONS + i % CALLEES, &stack));
		TRY(vector_append(&synthesis->stacks, stack));
	}
	return 0;
}

static int take_samples(struct synthesis *synthesis, uint64_t count)
{
	uint64_t stacks = synthesis->stacks.count;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t draw = hash_u64(i);
		uint64_t pick =
			i < stacks ? i
				   : hash_u64(draw % (1ULL << (4 + (draw >> 32) % 16))) % stacks;
		TRY(emit(synthesis,
			 (struct event){.type = EVENT_SAMPLE,
					.tid = FIRST_TID + i % THREADS,
					.cpu = i % THREADS,
					.time = i * NS_PER_MS / THREADS,
					.sample = {.stack = synthesis->stacks.items[pick],
						   .count = 1,
						   .period = NS_PER_MS}}));
	}
	return emit(synthesis,
		    (struct event){.type = EVENT_END, .time = count * NS_PER_MS / THREADS});
}

static int synthesize(struct synthesis *synthesis, char **arguments)
{
	uint64_t samples, stacks;
	TRY(units_parse_number(arguments[0], 1, UINT32_MAX, &samples, &synthesis->error));
	TRY(units_parse_number(arguments[1], 1, INT32_MAX, &stacks, &synthesis->error));
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(stdout);
	if (!writer)
		return -ENOMEM;
	synthesis->sink = synthesis->table.sink = format_writer_sink(writer);
	TRY(describe(synthesis));
	TRY(grow_stacks(synthesis, stacks));
	TRY(take_samples(synthesis, samples));
	return format_writer_flush(writer, &synthesis->error);
}

static int take_option(struct busy_server *server, int option, struct error *error)
{
	switch (option) {
	case 'd':
		return units_parse_duration(optarg, NS_PER_S, &server->length, error);
	case 'g':
		return units_parse_duration(optarg, NS_PER_S, &server->segment_length, error);
	case 'c':
		return units_parse_duration(optarg, NS_PER_S, &server->counter_period, error);
	case 'r':
		return units_parse_number(optarg, 1, NS_PER_S, &server->switch_rate, error);
	case 'f':
		return units_parse_number(optarg, 0, NS_PER_S, &server->fork_rate, error);
	case 'w':
		server->has_wakers = true;
		return 0;
	case 's':
		server->is_storm = true;
		return 0;
	default:
		return -EINVAL;
	}
}

int main(int argc, char **argv)
{
	struct synthesis synthesis = {0};
	struct busy_server server = BUSY_SERVER_DEFAULTS;
	int result = 0;
	for (int option; !result && (option = getopt(argc, argv, "d:g:c:r:f:ws")) != -1;)
		result = take_option(&server, option, &synthesis.error);
	if (result < 0 || !server.segment_length || argc - optind != (server.length ? 0 : 2)) {
		(void)fputs(USAGE, stderr);
		return 2;
	}
	result = server.length ? busy_server_write(&server, stdout, &synthesis.error)
			       : synthesize(&synthesis, argv + optind);
	if (result < 0)
		(void)fprintf(stderr, "synthesize: %s\n", error_message(&synthesis.error, result));
	stack_table_deinit(&synthesis.table);
	vector_deinit(&synthesis.stacks);
	return result < 0;
}
