#include "record/fds/calls.h"

#include <sys/syscall.h>

/* Older headers lack these. Calls since Linux 5.1 have one number on all machines. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#define CALL(call, ...) [SYS_##call] = {.name = #call, .role = __VA_ARGS__}
#define USES(call) [SYS_##call] = {.name = #call, .role = FD_CALL_USES}

const struct fd_call fd_call_table[FD_CALL_NUMBERS] = {
	USES(read),
	USES(readv),
	USES(pread64),
	USES(preadv),
	USES(preadv2),
	USES(write),
	USES(writev),
	USES(pwrite64),
	USES(pwritev),
	USES(pwritev2),
	USES(vmsplice),
	USES(readahead),
	USES(getdents64),
	USES(ioctl),
	USES(fcntl),
	USES(flock),
	USES(fsync),
	USES(fdatasync),
	USES(sync_file_range),
	USES(syncfs),
	USES(fallocate),
	USES(ftruncate),
	USES(accept),
	USES(accept4),
	CALL(connect, FD_CALL_USES, .connects = true),
	USES(recvfrom),
	USES(recvmsg),
	USES(recvmmsg),
	USES(sendto),
	USES(sendmsg),
	USES(sendmmsg),
	USES(mq_timedsend),
	USES(mq_timedreceive),
	CALL(sendfile, FD_CALL_COPIES, 1, 0),
	CALL(splice, FD_CALL_COPIES, 0, 2),
	CALL(tee, FD_CALL_COPIES, 0, 1),
	CALL(copy_file_range, FD_CALL_COPIES, 0, 2),
	CALL(epoll_pwait, FD_CALL_EPOLLS),
	CALL(epoll_pwait2, FD_CALL_EPOLLS),
	CALL(ppoll, FD_CALL_POLLS),
	CALL(pselect6, FD_CALL_SELECTS),
	CALL(openat, FD_CALL_OPENS, 1),
	CALL(openat2, FD_CALL_OPENS, 1),
	CALL(close, FD_CALL_CLOSES, 0),
	CALL(dup3, FD_CALL_CLOSES, 1),
	CALL(close_range, FD_CALL_CLOSES_MANY, 2),
	CALL(epoll_ctl, FD_CALL_EDITS_EPOLL),
	/* A ring can close descriptors, and a thread that unshares may get a table of its own. */
	CALL(io_uring_setup, FD_CALL_HIDES),
	CALL(io_uring_enter, FD_CALL_HIDES),
	CALL(unshare, FD_CALL_HIDES),
#ifdef SYS_open /* arm64 has only the newer forms */
	CALL(epoll_wait, FD_CALL_EPOLLS),
	CALL(poll, FD_CALL_POLLS),
	CALL(select, FD_CALL_SELECTS),
	CALL(open, FD_CALL_OPENS, 0),
	CALL(creat, FD_CALL_OPENS, 0),
	CALL(dup2, FD_CALL_CLOSES, 1),
#endif
};

static bool is_traced(size_t number)
{
	return number < FD_CALL_NUMBERS && fd_call_table[number].role != FD_CALL_NONE &&
	       fd_call_table[number].role != FD_CALL_OPENS;
}

/*
 * The kernel tests the terms in order at every call of the target. So they are nested, as in
 * "id>=0&&(id<=1||(id>=3&&(id<=3||...)))", and the test stops at the call's own number.
 */
void fd_calls_add_filter(struct buffer *filter)
{
	size_t ranges = 0;
	for (size_t first = 0; first < FD_CALL_NUMBERS; first++) {
		if (!is_traced(first))
			continue;
		size_t last = first;
		while (is_traced(last + 1))
			last++;
		buffer_printf(filter, "%s(id>=%zu&&(id<=%zu", ranges++ ? "||" : "", first, last);
		first = last;
	}
	while (ranges--)
		buffer_add_text(filter, "))");
}
