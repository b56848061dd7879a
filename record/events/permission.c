#include "record/events/permission.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/procfs.h"

struct permission_facts permission_read_facts(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	syscall(SYS_capget, &header, sets);
	uint64_t effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	return (struct permission_facts){
		.paranoid = procfs_setting("perf_event_paranoid", 2),
		.capable = effective & (1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN),
		.seccomp = prctl(PR_GET_SECCOMP) > 0,
	};
}

static long level_needed(enum permission_need need)
{
	return need == NEED_MACHINE ? 0 : need == NEED_KERNEL ? 1 : 2;
}

int permission_explain(const struct permission_facts *facts, enum permission_need need, int number,
		       struct error *error)
{
	if (number == ENOSYS)
		return error_set(
			error, number,
			"this kernel or sandbox has no perf_event_open; record on the host, or on a kernel with CONFIG_PERF_EVENTS");
	if (!permission_denied(-number))
		return error_set(error, number, "perf_event_open: %s", strerror(number));

	long needed = level_needed(need);
	if (number == EPERM && need == NEED_OWN_TASKS && facts->seccomp)
		return error_set(
			error, number,
			"a seccomp filter refuses perf_event_open (kernel.perf_event_paranoid is %ld); start the container with --cap-add PERFMON, or record it from the host",
			facts->paranoid);
	if (facts->paranoid > needed && !facts->capable)
		return error_set(
			error, number,
			"kernel.perf_event_paranoid is %ld; %s, or run 'sudo sysctl kernel.perf_event_paranoid=%ld'",
			facts->paranoid, geteuid() ? "use sudo" : "give the container CAP_PERFMON",
			needed);
	if (need == NEED_OTHER_TASK)
		return error_set(error, number,
				 "it belongs to another user or is not dumpable; use sudo");
	return error_set(
		error, number,
		"%s (kernel.perf_event_paranoid is %ld); a user namespace or a security module is in the way, so record as root on the host",
		strerror(number), facts->paranoid);
}

struct error permission_reason(const struct permission_facts *facts, enum permission_need need,
			       int result)
{
	struct error reason;
	(void)permission_explain(facts, need, -result, &reason);
	return reason;
}

int permission_refuse(const struct permission_facts *facts, enum permission_need need, int result,
		      const char *what, struct error *error)
{
	result = permission_explain(facts, need, -result, error);
	error_prefix(error, "cannot record%s%s", *what ? " " : "", what);
	return result;
}
