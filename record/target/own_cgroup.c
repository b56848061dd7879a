#include "record/target/own_cgroup.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "record/console.h"
#include "record/target/cgroup.h"

enum {
	/* A process that is exiting cannot be moved, and a large one takes seconds to finish. */
	REMOVAL_PATIENCE_S = 30,
	REMOVAL_INTERVAL_MS = 5,
	WALK_DESCRIPTORS = 16,
};

struct affinity {
	cpu_set_t cpus[8192 / CPU_SETSIZE]; /* the most that a kernel can be built for */
};

/* Moves the processes that these threads belong to. One that has ended is no failure. */
static int move_processes(const struct id_list *threads, const char *destination)
{
	AUTO_CLOSE int directory = open(destination, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int procs =
		directory < 0 ? -1 : openat(directory, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (procs < 0)
		return error_negative(errno);
	/* Before Linux 6.2, a move to another cpuset undoes what taskset or the program chose. */
	const uint32_t *tids = threads->ids.items;
	AUTO_FREE struct affinity *chosen = calloc(threads->ids.count + 1, sizeof(*chosen));
	if (!chosen)
		return -ENOMEM;
	for (size_t i = 0; i < threads->ids.count; i++)
		(void)sched_getaffinity((pid_t)tids[i], sizeof(*chosen), chosen[i].cpus);
	int result = 0;
	for (size_t i = 0; i < threads->ids.count; i++)
		if (dprintf(procs, "%u", tids[i]) < 0 && errno != ESRCH)
			result = error_negative(errno);
	for (size_t i = 0; i < threads->ids.count; i++) {
		struct affinity now = {0};
		if (sched_getaffinity((pid_t)tids[i], sizeof(now), now.cpus) == 0 &&
		    !CPU_EQUAL_S(sizeof(now), now.cpus, chosen[i].cpus))
			(void)sched_setaffinity((pid_t)tids[i], sizeof(*chosen), chosen[i].cpus);
	}
	return result;
}

static int remove_directory(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)walk;
	return type == FTW_DP && rmdir(path) && errno != ENOENT ? error_negative(errno) : 0;
}

/* Gives -EBUSY if processes or cgroups came or went meanwhile, or a process is still exiting. */
static int try_removal(const struct own_cgroup *cgroup)
{
	AUTO_CLOSE int directory = open(cgroup->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return errno == ENOENT ? 0 : error_negative(errno);
	AUTO_VECTOR struct id_list threads = {0};
	TRY(cgroup_list_threads(directory, &threads));
	if (threads.ids.count)
		TRY(move_processes(&threads, cgroup->parent));
	int result = nftw(cgroup->path, remove_directory, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
	if (result == -1)
		return errno == ENOENT ? -EBUSY : error_negative(errno);
	return result;
}

static void empty_and_remove(const struct own_cgroup *cgroup)
{
	uint64_t deadline = clock_now() + REMOVAL_PATIENCE_S * NS_PER_S;
	int result;
	while ((result = try_removal(cgroup)) == -EBUSY && clock_now() < deadline)
		(void)poll(NULL, 0, REMOVAL_INTERVAL_MS);
	if (result)
		console_say("the cgroup %s is left behind: %s", cgroup->path, strerror(-result));
}

static _Noreturn void run_keeper(const struct own_cgroup *cgroup, int lifeline)
{
	/* With a name of its own, it survives a 'pkill -9 flamerec'. */
	(void)prctl(PR_SET_NAME, "cgroup-keeper");
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	char nothing;
	(void)!file_read_fully(lifeline, &nothing, sizeof(nothing));
	empty_and_remove(cgroup);
	_exit(0);
}

/* The keeper blocks every signal, and leaves our process group, which may be killed as a whole. */
static int start_keeper(struct own_cgroup *cgroup, struct error *error)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_from_errno(error, "--own-cgroup: cannot make a pipe");
	AUTO_CLOSE int far_end = ends[0];
	AUTO_CLOSE int near_end = ends[1];
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid_t keeper = fork();
	if (keeper == 0) {
		close(near_end);
		run_keeper(cgroup, far_end);
	}
	int result = keeper < 0 ? error_from_errno(error, "--own-cgroup: cannot fork") : 0;
	sigprocmask(SIG_SETMASK, &before, NULL);
	TRY(result);
	(void)setpgid(keeper, keeper);
	cgroup->keeper = keeper;
	cgroup->lifeline = take_fd(&near_end);
	return 0;
}

static int explain_refusal(const struct own_cgroup *cgroup, int number, struct error *error)
{
	const char *reason = strerror(number), *advice = "leave out --own-cgroup";
	if (number == EACCES || number == EPERM)
		advice =
			geteuid() ? "use sudo, with --user to run the command as yourself" : advice;
	else if (number == EROFS)
		advice = "remount it with 'mount -o remount,rw', or leave out --own-cgroup";
	else if (number == EAGAIN)
		reason = "cgroup.max.depth or cgroup.max.descendants allows no more";
	else if (number == EOPNOTSUPP)
		reason = "it is threaded, so a cgroup below it cannot hold a process";
	return error_set(error, number, "cannot make a cgroup for the command in %s (%s); %s",
			 cgroup->parent, reason, advice);
}

int own_cgroup_create(struct own_cgroup *cgroup, pid_t command, struct error *error)
{
	TRY(cgroup_find_ours(&cgroup->parent, error));
	/* A pid alone is not unique among PID namespaces. */
	char *path;
	if (asprintf(&path, "%s/flamerec-%d-%" PRIx64, cgroup->parent, (int)getpid(), clock_now()) <
	    0)
		return error_no_memory(error);
	cgroup->path = path;
	AUTO_VECTOR struct id_list moved = {0};
	if (vector_append(&moved.ids, (uint32_t)command))
		return error_no_memory(error);

	/* The keeper comes first, so that the cgroup never exists without it. */
	TRY(start_keeper(cgroup, error));
	/* Whatever our umask, a command that runs as another user may read about its cgroup. */
	if (mkdir(path, 0755) || chmod(path, 0755))
		return explain_refusal(cgroup, errno, error);
	int result = move_processes(&moved, path);
	if (result)
		return explain_refusal(cgroup, -result, error);
	int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return directory < 0 ? explain_refusal(cgroup, errno, error) : directory;
}

/*
 * These files exist in a cgroup only if its parent enables their controllers for its children. The
 * kernel refuses that while the parent has processes of its own, as the recorder's always does.
 */
int own_cgroup_note_limits(const struct own_cgroup *cgroup, struct notes *notes)
{
	static const char *const files[] = {"cpu.max", "memory.max", "memory.high"};
	AUTO_CLOSE int parent = open(cgroup->parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(buffer_deinit) struct buffer value = {0}, limits = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
		int result = procfs_read_line(parent, files[i], &value);
		if (result == -ENOMEM)
			return result;
		if (!result && strncmp(buffer_text(&value), "max", strlen("max")) != 0)
			buffer_printf(&limits, "%s%s is %s", limits.size ? ", " : "", files[i],
				      buffer_text(&value));
	}
	const char *text = buffer_text(&limits);
	TRY(buffer_status(&limits));
	if (!*text)
		return 0;
	return notes_add(
		notes,
		"the command keeps its limits (%s), but a runtime that looks for them in its own cgroup, as Go and the JVM do, finds none and may size its threads and heap for the whole machine; leave out --own-cgroup to let it see them",
		text);
}

void own_cgroup_remove(struct own_cgroup *cgroup)
{
	if (cgroup->keeper) {
		empty_and_remove(cgroup);
		kill(cgroup->keeper, SIGKILL);
		(void)waitpid(cgroup->keeper, NULL, 0);
		close(cgroup->lifeline);
	}
	free(cgroup->parent);
	free(cgroup->path);
	*cgroup = (struct own_cgroup){0};
}
