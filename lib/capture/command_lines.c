#include "lib/capture/command_lines.h"

#include "base/hash.h"
#include "base/shell.h"
#include "base/units.h"

/* An exec takes about this long to get from its record to its arguments. */
#define RETRY_MIN (100 * NS_PER_US)
/* A fork is left this long to execute something, before it is looked at for a title. */
#define FORK_DELAY (2 * NS_PER_MS)
/* From this age on, a process is read only by the sweeps. */
#define YOUTH (100 * NS_PER_MS)
#define SWEEP_INTERVAL (50 * NS_PER_MS)
/* The time between two readings of a title is half the process's age, up to this. */
#define TITLE_INTERVAL_MAX NS_PER_S
/* A reading takes some 20 microseconds, so this keeps titles to 2% of a CPU. */
#define TITLE_INTERVAL_PER_PROCESS NS_PER_MS

enum {
	/* A reading waits for the process's mmap lock. A slow one puts off the next by this factor.
	 */
	SLOWNESS_FACTOR = 100
};

static int schedule(struct command_lines *lines, const struct thread *thread, uint64_t due)
{
	struct proc_process *process = thread->task.process;
	if (!process->command_line.due)
		TRY(vector_append(&lines->pids, process->pid));
	process->command_line.due = due;
	process->command_line.tid = thread->task.tid;
	lines->due = MIN(lines->due, due);
	return 0;
}

static bool has_command_line(const struct thread *thread)
{
	return thread->life == THREAD_ALIVE && thread->task.tid && thread->task.tid != PERF_NO_TASK;
}

int command_lines_note(struct command_lines *lines, const struct thread *thread,
		       enum task_reason reason, const struct proc_process *parent, uint64_t time)
{
	struct proc_command_line *line = &thread->task.process->command_line;
	if (!lines->enabled || !has_command_line(thread) ||
	    (line->since && reason != TASK_EXECUTED))
		return 0;
	free(line->text);
	*line = (struct proc_command_line){
		.since = time,
		.due = line->due,
		.is_inherited = reason == TASK_FORKED,
		.was_found = reason == TASK_PRESENT,
		.is_new = reason == TASK_EXECUTED,
		.parent_pid = parent ? parent->pid : 0,
		.parent_image = parent ? parent->image : 0,
		.hash = parent ? parent->command_line.hash : 0,
	};
	return schedule(lines, thread, line->is_inherited ? time + FORK_DELAY : time);
}

int command_lines_sweep(struct command_lines *lines, const struct proc_tasks *tasks,
			bool has_switch_records, uint64_t now)
{
	if (now < lines->sweep_at)
		return 0;
	lines->sweep_at = now + SWEEP_INTERVAL;
	uint64_t interval_min = tasks->processes.count * TITLE_INTERVAL_PER_PROCESS;
	vector_for_each(task, &tasks->threads) {
		const struct thread *thread = thread_of(*task);
		const struct proc_command_line *line = &thread->task.process->command_line;
		bool may_have_changed = !has_switch_records || thread->last_seen >= line->read_at;
		if (has_command_line(thread) && may_have_changed && !line->due &&
		    now >= MAX(line->title_due, line->read_at + interval_min))
			TRY(schedule(lines, thread_find(tasks, thread->task.process->pid) ?: thread,
				     now));
	}
	return 0;
}

static const struct thread *find_live_thread(const struct proc_tasks *tasks,
					     const struct proc_process *process)
{
	const struct thread *thread = thread_find(tasks, process->command_line.tid);
	if (thread && thread->task.process == process && has_command_line(thread))
		return thread;
	for (size_t at = tasks->threads.count; process->threads > 1 && at-- > 0;) {
		thread = thread_of(tasks->threads.items[at]);
		if (thread->task.process == process && has_command_line(thread))
			return thread;
	}
	return NULL;
}

bool command_lines_next(struct command_lines *lines, const struct proc_tasks *tasks,
			uint64_t loss_window_end, uint64_t now,
			struct command_line_request *request)
{
	if (now < lines->due)
		return false;
	uint64_t earliest = NEVER;
	/* The newest come first, since they are the likeliest to exit. */
	for (size_t at = lines->pids.count; at-- > 0;) {
		struct proc_process *process = proc_find_process(tasks, lines->pids.items[at]);
		struct proc_command_line *line = process ? &process->command_line : NULL;
		if (line && line->due > now) {
			earliest = MIN(earliest, line->due);
			continue;
		}
		lines->pids.items[at] = lines->pids.items[--lines->pids.count];
		if (!line || !line->due)
			continue;
		line->due = 0;
		const struct thread *thread = find_live_thread(tasks, process);
		if (!thread)
			continue;
		*request = (struct command_line_request){
			.pid = process->pid,
			.tid = thread->task.tid,
			.image = process->image,
			.is_title = !line->is_new,
			.parent_pid = line->is_inherited ? line->parent_pid : 0,
			.may_be_fork = line->was_found && !line->text,
			.needs_comm = line->since < loss_window_end,
		};
		return true;
	}
	lines->due = earliest;
	return false;
}

/* A program that sets its title writes one string over its arguments, and pads it. */
static bool is_lone_word(const char *bytes, size_t size)
{
	for (size_t at = strnlen(bytes, size); at < size; at++)
		if (bytes[at])
			return false;
	return true;
}

static int spell(struct buffer *text, const char *bytes, size_t size)
{
	buffer_clear(text);
	if (is_lone_word(bytes, size)) {
		size_t length = strnlen(bytes, size);
		while (length && bytes[length - 1] == ' ')
			length--;
		buffer_add(text, bytes, length);
	} else {
		CLEANUP(buffer_deinit) struct buffer copy = {0};
		buffer_add(&copy, bytes, size);
		const char *words = buffer_text(&copy);
		TRY(buffer_status(&copy));
		for (size_t at = 0; at < size; at += strlen(words + at) + 1) {
			if (at)
				buffer_add_u8(text, ' ');
			shell_add_word(text, words + at);
		}
	}
	buffer_text(text);
	return buffer_status(text);
}

static int send(const struct command_lines *lines, const struct thread *thread, uint64_t time,
		struct error *error)
{
	const struct proc_process *process = thread->task.process;
	struct event event = {
		.type = EVENT_ARGV,
		.tid = thread->task.tid,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.argv = {process->pid, process->command_line.text, process->command_line.truncated},
	};
	return sender_send(lines->sender, &event, error);
}

static int take_text(struct command_lines *lines, const struct proc_tasks *tasks,
		     const struct thread *thread, const struct command_line_reading *reading,
		     struct error *error)
{
	struct proc_command_line *line = &thread->task.process->command_line;
	TRY(spell(&lines->text, reading->bytes, MIN(reading->size, EVENT_ARGV_MAX)));
	uint64_t before = line->hash;
	line->hash = hash_bytes(lines->text.bytes, lines->text.size) | 1;
	line->is_new = false;
	if (line->hash == before || !lines->text.size || reading->parent == PARENT_SAME)
		return 0;
	/* If what a fork began with is not known, only a later change shows a title of its own. */
	const struct proc_process *parent = proc_find_process(tasks, line->parent_pid);
	bool differs_from_parent = reading->parent == PARENT_DIFFERENT && parent &&
				   parent->image == line->parent_image;
	if (line->is_inherited && !before && !differs_from_parent)
		return 0;
	char *text = strdup(buffer_text(&lines->text));
	if (!text)
		return -ENOMEM;
	free(line->text);
	line->text = text;
	line->truncated = reading->size > EVENT_ARGV_MAX;
	line->is_inherited = false;
	return send(lines, thread, reading->ended, error);
}

int command_lines_take(struct command_lines *lines, const struct proc_tasks *tasks,
		       uint64_t loss_window_end, const struct command_line_reading *reading,
		       struct error *error)
{
	const struct thread *thread = thread_find(tasks, reading->request.tid);
	if (!thread || !has_command_line(thread) ||
	    thread->task.process->image != reading->request.image)
		return 0;
	struct proc_command_line *line = &thread->task.process->command_line;
	bool is_same_program = line->since >= loss_window_end ||
			       (reading->comm && !strcmp(reading->comm, thread->task.comm));
	if (reading->size && is_same_program) {
		line->read_at = reading->began;
		TRY(take_text(lines, tasks, thread, reading, error));
	}
	uint64_t now = reading->ended, age = now - MIN(line->since, now);
	line->title_due = now + MAX(MIN(age / 2, TITLE_INTERVAL_MAX),
				    (now - reading->began) * SLOWNESS_FACTOR);
	if (age >= YOUTH || !(line->is_new || line->is_inherited))
		return 0;
	return schedule(lines, thread, now + (line->is_new ? MAX(age / 4, RETRY_MIN) : age));
}

int command_lines_restate(const struct command_lines *lines, const struct proc_tasks *tasks,
			  uint64_t time, struct error *error)
{
	vector_for_each(process, &tasks->processes) {
		const struct thread *thread =
			(*process)->command_line.text ? find_live_thread(tasks, *process) : NULL;
		if (thread)
			TRY(send(lines, thread, time, error));
	}
	return 0;
}

void command_lines_deinit(struct command_lines *lines)
{
	vector_deinit(&lines->pids);
	buffer_deinit(&lines->text);
}
