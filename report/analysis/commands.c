#include "report/analysis/commands.h"

#include "event/info.h"
#include "report/analysis/short_commands.h"

static void command_deinit(struct command *command)
{
	free(command->line);
	vector_for_each(title, &command->titles)
		free(*title);
	vector_deinit(&command->titles);
}

static int begin_command(struct commands *commands, uint32_t *latest, struct command command)
{
	struct command *before = *latest ? &commands->all.items[*latest - 1] : NULL;
	command.previous = *latest;
	command.number = before ? before->number + 1 : 0;
	if (command.number >= COMMAND_CHAIN_MAX) {
		command.previous = before->previous;
		command_deinit(before);
		*before = command;
		return 0;
	}
	TRY(vector_append(&commands->all, command));
	*latest = (uint32_t)commands->all.count;
	return 0;
}

static int add_title(struct command *command, const char *text)
{
	command->title_changes++;
	if (!strcmp(command->line, text))
		return 0;
	vector_for_each(title, &command->titles)
		if (!strcmp(*title, text))
			return 0;
	if (command->titles.count == COMMAND_TITLES_MAX)
		return 0;
	TRY(vector_reserve(&command->titles, command->titles.count + 1));
	char *copy = strdup(text);
	if (!copy)
		return -ENOMEM;
	command->titles.items[command->titles.count++] = copy;
	return 0;
}

/* Each segment restates the latest text. */
static int take_text(struct command *command, const struct event_argv *argv)
{
	if (!argv->text || !*argv->text)
		return 0;
	uint64_t hash = hash_bytes(argv->text, strlen(argv->text));
	bool is_restated = command->line && hash == command->latest_hash;
	command->latest_hash = hash;
	if (command->line)
		return is_restated ? 0 : add_title(command, argv->text);
	command->truncated = argv->truncated;
	command->line = strdup(argv->text);
	return command->line ? 0 : -ENOMEM;
}

/* The recorder forks its command before it starts to record, and names it as it will be named. */
static void recognise_launch(const struct recording *recording, struct command *before,
			     const char *comm)
{
	if (before->reason != TASK_PRESENT || before->comm != comm)
		return;
	const char *target = recording_info(recording, INFO_TARGET);
	if (target && !strcmp(target, "command"))
		before->reason = TASK_FORKED;
}

int commands_take(struct commands *commands, const struct recording *recording,
		  const struct replay_event *taken)
{
	const struct event *event = taken->event;
	if (likely(event->type != EVENT_TASK && event->type != EVENT_ARGV) ||
	    taken->thread == SCHED_NO_THREAD)
		return 0;
	const struct recording_thread *thread = &recording->threads.items[taken->thread];
	if (thread->process >= commands->latest.count)
		TRY(vector_resize(&commands->latest, recording->threads.count));
	uint32_t *latest = &commands->latest.items[thread->process];
	if (event->type == EVENT_ARGV)
		return *latest ? take_text(&commands->all.items[*latest - 1], &event->argv) : 0;
	enum task_reason reason = event->task.reason;
	if (reason == TASK_OUTSIDE)
		return 0;
	if (*latest && reason == TASK_EXECUTED)
		recognise_launch(recording, &commands->all.items[*latest - 1], thread->comm);
	if (!*latest || reason == TASK_EXECUTED)
		return begin_command(
			commands, latest,
			(struct command){event->time,
					 reason == TASK_RENAMED ? TASK_PRESENT : reason,
					 .comm = thread->comm});
	if (thread->tid == thread->pid)
		commands->all.items[*latest - 1].comm = thread->comm;
	return 0;
}

struct reading {
	struct commands *commands;
	const struct recording *recording;
};

static int take_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	const struct reading *reading = context;
	return commands_take(reading->commands, reading->recording, taken);
}

int commands_read(struct commands *commands, struct recording *recording, struct error *error)
{
	const struct replay_consumer consumer = {.event = take_event,
						 .context = &(struct reading){commands, recording}};
	return recording_replay(recording, &(struct selection){0}, &consumer, error);
}

const struct command *commands_find(const struct commands *commands,
				    const struct recording *recording, uint32_t thread,
				    uint64_t time)
{
	uint32_t process = recording->threads.items[thread].process;
	if (process >= commands->latest.count || !commands->latest.items[process])
		return NULL;
	const struct command *command = &commands->all.items[commands->latest.items[process] - 1];
	while (command->start > time && command->previous)
		command = &commands->all.items[command->previous - 1];
	return command;
}

void command_add_short(struct buffer *out, const struct command *command)
{
	if (command->line)
		short_command_add(out, command->line, command->truncated);
	else
		buffer_add_text(out, command->comm);
}

void commands_deinit(struct commands *commands)
{
	vector_for_each(command, &commands->all)
		command_deinit(command);
	vector_deinit(&commands->all);
	vector_deinit(&commands->latest);
}
