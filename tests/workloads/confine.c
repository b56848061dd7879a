/*
 * confine EPERM|EACCES|ENOSYS COMMAND...: runs COMMAND much as a default Docker container would.
 * A seccomp filter answers perf_event_open, bpf and the calls that make namespaces or mounts with
 * the given error, even for root, and root loses the capabilities that go with those calls.
 * Only COMMAND and its children are affected.
 */
#include <err.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* If the call is `name`, go on to the next instruction, which refuses it. Otherwise skip that. */
#define REFUSE(name, error)                                    \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

static void install_filter(unsigned error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		REFUSE(perf_event_open, error),
		REFUSE(bpf, error),
		REFUSE(unshare, error),
		REFUSE(setns, error),
		REFUSE(mount, error),
		REFUSE(umount2, error),
		REFUSE(pivot_root, error),
		REFUSE(fsopen, error),
		REFUSE(fsmount, error),
		REFUSE(move_mount, error),
		REFUSE(open_tree, error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(code) / sizeof(*code), code};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(1, "cannot install a seccomp filter");
}

/* An ordinary user may not shrink the bounding set, and has none of these to lose. */
static void drop_capabilities(void)
{
	static const int dropped[] = {CAP_SYS_ADMIN,	CAP_PERFMON,  CAP_BPF,	    CAP_SYS_PTRACE,
				      CAP_SYS_RESOURCE, CAP_SYS_NICE, CAP_IPC_LOCK, CAP_SYSLOG};
	for (size_t i = 0; i < sizeof(dropped) / sizeof(*dropped); i++)
		prctl(PR_CAPBSET_DROP, dropped[i], 0, 0, 0);
}

static unsigned error_named(const char *name)
{
	if (!strcmp(name, "EPERM"))
		return EPERM;
	if (!strcmp(name, "EACCES"))
		return EACCES;
	return strcmp(name, "ENOSYS") ? 0 : ENOSYS;
}

int main(int argc, char **argv)
{
	if (argc < 3 || !error_named(argv[1]))
		errx(2, "usage: confine EPERM|EACCES|ENOSYS COMMAND...");
	drop_capabilities();
	install_filter(error_named(argv[1]));
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
