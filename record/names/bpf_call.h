/* The bpf system call, for which libc has no wrapper. */
#pragma once

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel insists on zeros in the part of the union that a command does not use. */
static const union bpf_attr bpf_call_blank;

static inline int bpf_call(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}
