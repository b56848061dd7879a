#include "record/describe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/shell.h"
#include "base/version.h"
#include "event/info.h"
#include "record/procfs.h"
#include "record/target/account.h"

enum {
	COMMAND_TEXT_MAX = 16384 /* a linker's arguments would dwarf its profile */
};

/* /proc/cpuinfo is slow on large machines, so only its start is read. */
static int describe_cpu_model(struct capture *capture, struct error *error)
{
	AUTO_FCLOSE FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256];
	while (file && fgets(line, sizeof(line), file) && line[0] != '\n') {
		line[strcspn(line, "\n")] = '\0';
		const char *value = strstr(line, ": ");
		if (value && strncmp(line, "model name", strlen("model name")) == 0)
			return capture_info(capture, INFO_CPU_MODEL, value + 2, error);
	}
	return 0;
}

static int describe_machine(struct capture *capture, struct error *error)
{
	struct utsname names;
	if (uname(&names) == 0) {
		TRY(capture_info(capture, INFO_ARCH, names.machine, error));
		TRY(capture_info(capture, INFO_KERNEL, names.release, error));
		TRY(capture_info(capture, INFO_HOST, names.nodename, error));
	}
	TRY(describe_cpu_model(capture, error));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!procfs_read_line(AT_FDCWD, "/sys/devices/system/cpu/online", &text))
		TRY(capture_info(capture, INFO_CPUS, buffer_text(&text), error));
	AUTO_FREE char *user = account_own_name();
	TRY(user ? capture_info(capture, INFO_USER, user, error) : error_no_memory(error));
	char anchor[48];
	(void)snprintf(anchor, sizeof(anchor), "%" PRIu64 " %" PRIu64, clock_now(),
		       clock_read(CLOCK_REALTIME));
	return capture_info(capture, INFO_CLOCK_ANCHOR, anchor, error);
}

static int describe_command(struct capture *capture, char *const *words, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (char *const *word = words; *word; word++) {
		if (word != words)
			buffer_add_u8(&text, ' ');
		if (text.size + strlen(*word) > COMMAND_TEXT_MAX) {
			buffer_add_text(&text, "...");
			break;
		}
		shell_add_word(&text, *word);
	}
	TRY(buffer_status(&text));
	TRY(capture_info(capture, INFO_PROGRAM, words[0], error));
	return capture_info(capture, INFO_COMMAND, buffer_text(&text), error);
}

/*
 * Records only the process's name: a service's arguments may hold secrets that the user has never
 * seen.
 */
static int describe_process(struct capture *capture, uint32_t id, struct error *error)
{
	struct procfs_thread thread;
	return procfs_read_thread(id, &thread)
		       ? 0
		       : capture_info(capture, INFO_PROGRAM, thread.comm, error);
}

static int describe_target(struct capture *capture, const struct options *options,
			   struct error *error)
{
	static const char *const kinds[] = {
		[TARGET_COMMAND] = "command", [TARGET_PROCESSES] = "process",
		[TARGET_THREADS] = "thread",  [TARGET_CGROUP] = "cgroup",
		[TARGET_SYSTEM] = "system",
	};
	TRY(capture_info(capture, INFO_TARGET, kinds[options->target], error));
	if (options->cpu_text)
		TRY(capture_info(capture, INFO_CPU_FILTER, options->cpu_text, error));
	if (options->cgroup)
		TRY(capture_info(capture, INFO_CGROUP, options->cgroup, error));
	if (options->target == TARGET_COMMAND) {
		TRY(capture_info(capture, INFO_OWN_CGROUP, options->own_cgroup ? "yes" : "no",
				 error));
		return describe_command(capture, options->command, error);
	}
	return options->ids.count == 1 ? describe_process(capture, options->ids.items[0], error)
				       : 0;
}

int describe_recording(struct capture *capture, const struct options *options,
		       const struct plan *plan, struct error *error)
{
	static const char *const wakers[] = {
		[WAKERS_OFF] = "off",
		[WAKERS_TARGET] = "target",
		[WAKERS_ALL] = "all",
	};
	TRY(capture_info(capture, INFO_PRODUCER, "flamerec " FLAMEREC_VERSION, error));
	TRY(describe_machine(capture, error));
	TRY(describe_target(capture, options, error));
	char dwarf[32];
	(void)snprintf(dwarf, sizeof(dwarf), "dwarf,%u", plan->stack_copy);
	const char *other = options->call_graph == CALL_GRAPH_FP ? "fp" : "none";
	TRY(capture_info(capture, INFO_CALL_GRAPH, plan->stack_copy ? dwarf : other, error));
	const char *sched = plan->switch_stacks ? "stacks" : "switches";
	TRY(capture_info(capture, INFO_SCHED, options->no_sched ? "off" : sched, error));
	TRY(capture_info(capture, INFO_PYTHON, options->no_python ? "off" : "on", error));
	return capture_info(capture, INFO_WAKERS, wakers[plan->wakers], error);
}
