#include "event/event.h"

#define UP_TO(member, limit, ...) RECORD_FIELD(FIELD_NUMBER, member, .max = (limit), __VA_ARGS__)
#define U32(member, ...) UP_TO(member, UINT32_MAX, __VA_ARGS__)
#define U64(member, ...) UP_TO(member, UINT64_MAX, __VA_ARGS__)
#define STRING(member, ...) RECORD_FIELD(FIELD_STRING, member, __VA_ARGS__)
#define TIME(member, ...) RECORD_FIELD(FIELD_TIME, member, __VA_ARGS__)
#define OR_ELSE(value) .has_fallback = true, .fallback = (value)

#define DEFINITION(of_name, id) .name = (of_name), .wire_id = (id)
#define TIMED(of_name, id) DEFINITION(of_name, id), .timed = true

enum {
	DECIMALS_MAX = 18
};

/*
 * The limit of an enum is the last value that it had when the field was released, and must not
 * grow with the enum: the first release takes any higher value for damage.
 */
const struct record_type record_types[EVENT_TYPE_COUNT] = {
	[EVENT_INFO] = {DEFINITION("info", 0), RECORD_FIELDS(STRING(info.key), STRING(info.value))},
	[EVENT_SOURCE] = {DEFINITION("source", 1),
			  RECORD_FIELDS(UP_TO(source.id, EVENT_SOURCES_MAX - 1),
					STRING(source.name), UP_TO(source.use, SOURCE_COUNTED),
					UP_TO(source.unit, UNIT_UNKNOWN, OR_ELSE(UNIT_UNKNOWN)),
					UP_TO(source.status, SOURCE_NOT_PERMITTED),
					U32(source.flags), U32(source.leader),
					U64(source.frequency), U64(source.period),
					UP_TO(source.decimals, DECIMALS_MAX), STRING(source.scale),
					STRING(source.label))},
	[EVENT_NOTE] = {DEFINITION("note", 2),
			RECORD_FIELDS(STRING(note.text), U32(note.quote_offset, .optional = true))},
	[EVENT_MODULE] = {DEFINITION("module", 3),
			  RECORD_FIELDS(UP_TO(module.kind, MODULE_JIT, OR_ELSE(MODULE_UNKNOWN)),
					U32(module.flags), STRING(module.path),
					{.kind = FIELD_BUILD_ID}, U32(module.pid),
					U64(module.instance))},
	[EVENT_FRAME] = {"frame", .storage = RECORD_IMPLIED},
	[EVENT_STACK] = {"stack", .storage = RECORD_IMPLIED},
	[EVENT_SYMBOL] = {"symbol", .storage = RECORD_IMPLIED},
	[EVENT_LINES] = {DEFINITION("lines", 7),
			 RECORD_FIELDS(U32(lines.module), U64(lines.address),
				       {.kind = FIELD_LEVELS},
				       {.kind = FIELD_DECLS, .optional = true})},
	[EVENT_LINE_TEXT] = {DEFINITION("line-text", 66),
			     RECORD_FIELDS(U32(line_text.module), STRING(line_text.file),
					   U32(line_text.line), STRING(line_text.text),
					   UP_TO(line_text.check, TEXT_DIFFERENT,
						 OR_ELSE(TEXT_UNCHECKED)))},
	[EVENT_TALLY] = {DEFINITION("tally", 8),
			 RECORD_FIELDS(STRING(tally.name), U64(tally.amount))},

	[EVENT_SEGMENT] = {"segment", .timed = true, .storage = RECORD_IMPLIED},
	[EVENT_TASK] = {TIMED("task", 10),
			RECORD_FIELDS(UP_TO(task.reason, TASK_OUTSIDE), U32(task.pid),
				      U32(task.parent_tid), STRING(task.comm))},
	[EVENT_EXIT] = {TIMED("exit", 11)},
	[EVENT_SAMPLE] = {TIMED("sample", 12), .storage = RECORD_COLUMNAR},
	[EVENT_SWITCH_OUT] = {TIMED("switch-out", 13), .storage = RECORD_COLUMNAR},
	[EVENT_SWITCH_IN] = {TIMED("switch-in", 14), .storage = RECORD_COLUMNAR},
	[EVENT_WAIT_STACK] = {TIMED("wait-stack", 15), .storage = RECORD_COLUMNAR},
	[EVENT_WAIT_FD] = {TIMED("wait-fd", 65),
			   RECORD_FIELDS(UP_TO(wait_fd.kind, FD_SEVERAL, OR_ELSE(FD_OTHER)),
					 STRING(wait_fd.call, .optional = true),
					 STRING(wait_fd.name, .optional = true),
					 U32(wait_fd.peer_pid, .optional = true),
					 U32(wait_fd.other_peers, .optional = true))},
	[EVENT_WAKE] = {TIMED("wake", 16), .storage = RECORD_COLUMNAR,
			RECORD_FIELDS(
				UP_TO(wake.subsampled, true, .optional = true, .column = 24))},
	[EVENT_TASK_TIMES] = {TIMED("task-times", 17),
			      RECORD_FIELDS(TIME(task_times.since), U64(task_times.running),
					    U64(task_times.queued))},
	[EVENT_ARGV] = {TIMED("argv", 64), RECORD_FIELDS(U32(argv.pid), STRING(argv.text),
							 UP_TO(argv.truncated, true))},
	[EVENT_COUNTER] = {TIMED("counter", 18),
			   RECORD_FIELDS(U32(counter.source), TIME(counter.since),
					 U64(counter.value), U64(counter.enabled),
					 U64(counter.running))},
	[EVENT_LOSS] = {TIMED("loss", 19),
			RECORD_FIELDS(UP_TO(loss.kind, LOSS_DAMAGE), TIME(loss.since),
				      TIME(loss.until), U64(loss.count),
				      UP_TO(loss.lower_bound, true))},
	[EVENT_MARK] = {TIMED("mark", 20)},
	[EVENT_END] = {TIMED("end", 21)},
};

const struct record_table record_table = {record_types, EVENT_TYPE_COUNT};
