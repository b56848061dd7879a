/* Spends its time in a BPF program named "busy_filter", which filters its own socket. */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "timed.h"

enum {
	LENGTH = 1500
};

static void send_some(int fd)
{
	for (int i = 0; i < 20; i++)
		send(fd, "x", 1, 0);
}

int main(void)
{
	static struct bpf_insn code[LENGTH] = {{.code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = 1}};
	for (int i = 1; i < LENGTH - 2; i++)
		code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3};
	code[LENGTH - 2] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K};
	code[LENGTH - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};
	static union bpf_attr load = {.prog_name = "busy_filter"};
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insn_cnt = LENGTH;
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	/* Before Linux 5.11 a program counts as locked memory. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1 << 26, 1 << 26});
	int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	int ends[2];
	if (program < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
	    setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)))
		err(1, "cannot attach the filter");
	TIMED("filter", 700, send_some(ends[0]));
	return 0;
}
