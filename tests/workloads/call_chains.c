/*
 * Reaches work() by each of the awkward routes that an unwinder must follow.
 *
 *	call_chains spin|sleep MILLISECONDS ROUTE...
 *	call_chains step 0 ROUTE...	stops itself first, for a tracer to step through
 *
 * The route "exec" runs the rest of the command line, and "reload" needs ./first.so and
 * ./second.so, built from call_chains_plugin.c.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/call_chains.h"

enum {
	PAGE = 65536, /* large enough for any kernel */
	LEVELS = 200,
};

static enum {
	SPIN,
	SLEEP,
	STEP
} mode;
static long duration_ns;
static volatile char *guarded;
static volatile size_t unknown_size = 1000;

static void require(int holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(1);
	}
}

static long cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

FRAME void spin(long turns)
{
	while (turns--)
		KEEP(turns);
}

FRAME void work(void)
{
	if (mode == SLEEP) {
		usleep((useconds_t)(duration_ns / 1000));
		KEEP(0);
		return;
	}
	long end = cpu_time() + duration_ns;
	do
		spin(mode == STEP ? 2 : 200000);
	while (cpu_time() < end);
}

CALLER(plain_inner, work())
CALLER(plain, plain_inner())

/* On arm64, syscall() has no frame and never saves its return address. */
FRAME void raw_wait(void)
{
	struct timespec wait = {.tv_nsec = duration_ns};
	syscall(SYS_nanosleep, &wait, NULL);
	KEEP(0);
}
CALLER(raw, raw_wait())

FRAME void recurse(int levels)
{
	if (levels > 1)
		recurse(levels - 1);
	else
		work();
	KEEP(levels);
}
CALLER(recursion, recurse(mode == STEP ? 3 : LEVELS))

FRAME int compare(const void *left, const void *right)
{
	work();
	return *(const int *)left - *(const int *)right;
}
CALLER(callback, qsort((int[]){2, 1}, 2, sizeof(int), compare))

/* Before it allocates, it leaves dead frames where the allocation will be. */
FRAME void allocate(void)
{
	cpu_time();
	char *bytes = alloca(unknown_size);
	KEEP(bytes);
	work();
	KEEP(bytes);
}
CALLER(allocation, allocate())

/* Alignment, alloca() and arguments on the stack: gcc finds such a frame by an expression. */
FRAME void realign(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	_Alignas(128) char aligned[128];
	char *bytes = alloca(unknown_size);
	KEEP(aligned);
	KEEP(bytes);
	work();
	KEEP(a + b + c + d + e + f + g + h + i);
}
CALLER(realignment, realign(1, 2, 3, 4, 5, 6, 7, 8, (long)unknown_size))

FRAME void huge_frame(void)
{
	char bytes[128 << 10];
	for (size_t at = 0; at < sizeof(bytes); at += 4096)
		bytes[at] = 0;
	KEEP(bytes);
	work();
	KEEP(bytes);
}
CALLER(huge, huge_frame())

FRAME void recurse_widely(int levels)
{
	char bytes[1024];
	KEEP(bytes);
	if (levels > 1)
		recurse_widely(levels - 1);
	else
		work();
	KEEP(bytes);
}
CALLER(wide, recurse_widely(100))
CALLER(bottomless, recurse_widely(2000))

FRAME void handler(int number)
{
	work();
	require(!mprotect((void *)guarded, PAGE, PROT_WRITE), "mprotect");
	KEEP(number);
}

static void guard(int flags)
{
	guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
	require(guarded != MAP_FAILED && !sigaction(SIGSEGV, &action, NULL), "sigaction");
}

/* Faults at its first instruction, so the byte before the pc is another function's. */
FRAME void fault(volatile char *page)
{
	*page = 0;
}
CALLER(signalled, (guard(0), fault(guarded)))

FRAME void fault_in_frame(void)
{
	spin(1);
	*guarded = 0;
	spin(1);
	KEEP(0);
}

FRAME void alternate(void)
{
	static char stack[PAGE];
	require(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL),
		"sigaltstack");
	guard(SA_ONSTACK);
	fault_in_frame();
	KEEP(0);
}

FRAME void vdso(void)
{
	long end = cpu_time() + duration_ns;
	do {
		struct timespec now;
		for (int i = 0; i < (mode == STEP ? 1 : 5000); i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	} while (cpu_time() < end);
}

/* With LD_BIND_NOT set, the dynamic loader resolves every one of these calls. */
FRAME void binding(void)
{
	long end = cpu_time() + duration_ns;
	do {
		for (int i = 0; i < (mode == STEP ? 1 : 1000); i++)
			KEEP(sysconf(_SC_PAGESIZE));
	} while (cpu_time() < end);
}

FRAME void *thread_main(void *unused)
{
	work();
	return unused;
}

FRAME void thread(void)
{
	pthread_t id;
	require(!pthread_create(&id, NULL, thread_main, NULL) && !pthread_join(id, NULL), "thread");
}

CALLER(vfork_child, work())

FRAME void vforking(void)
{
	/* NOLINTBEGIN(clang-analyzer-*): a busy child is the point, and the parent is suspended. */
	pid_t child = vfork();
	if (!child) {
		vfork_child();
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*) */
	require(waitpid(child, NULL, 0) == child, "vfork");
}

/* Each calls its argument and has no CFI. Only the first keeps a frame pointer. */
void framed_assembly(void (*function)(void));
void frameless_assembly(void (*function)(void));
#define ASSEMBLY(name, body)                                                                      \
	__asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.hidden " #name                \
		"\n.type " #name ", %function\n" #name ":\n" body "\n.size " #name ", . - " #name \
		"\n.popsection")
#if defined(__x86_64__)
ASSEMBLY(framed_assembly, "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret");
ASSEMBLY(frameless_assembly, "push %rbx; push %rbp; push %r12; mov $1, %ebp; call *%rdi;"
			     "pop %r12; pop %rbp; pop %rbx; ret");
#else
ASSEMBLY(framed_assembly, "stp x29, x30, [sp, -48]!; mov x29, sp; blr x0;"
			  "ldp x29, x30, [sp], 48; ret");
ASSEMBLY(frameless_assembly, "stp x19, x30, [sp, -16]!; blr x0; ldp x19, x30, [sp], 16; ret");
#endif
CALLER(framed, framed_assembly(work))
CALLER(frameless, frameless_assembly(work))
CALLER(jit_callee, work())

FRAME void jit(void)
{
	enum {
		CODE_SIZE = 32
	};
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(code != MAP_FAILED, "mmap");
	memcpy(code, (const void *)framed_assembly, CODE_SIZE);
	require(!mprotect(code, PAGE, PROT_READ | PROT_EXEC), "mprotect");
	__builtin___clear_cache(code, code + CODE_SIZE);
	((void (*)(void (*)(void)))code)(jit_callee);
	KEEP(code);
}

#ifdef WITH_DLOPEN
CALLER(first_callee, work())
CALLER(second_callee, work())

/* Prints each library's address, for the test to see that it was reused. */
FRAME void reload(void)
{
	for (int round = 0; round < 4; round++) {
		void *library = dlopen(round % 2 ? "./second.so" : "./first.so", RTLD_NOW);
		require(library != NULL, "dlopen");
		void *enter = dlsym(library, round % 2 ? "second_plugin" : "first_plugin");
		Dl_info place = {0};
		require(enter && dladdr(enter, &place), "dlsym");
		printf("%p\n", place.dli_fbase);
		((void (*)(void (*)(void)))enter)(round % 2 ? second_callee : first_callee);
		dlclose(library);
	}
}
#endif

#define ROUTE(name)         \
	{                   \
#name, name \
	}
static const struct route {
	const char *name;
	void (*take)(void);
} routes[] = {
	ROUTE(plain),	    ROUTE(recursion), ROUTE(callback), ROUTE(allocation),
	ROUTE(realignment), ROUTE(huge),      ROUTE(wide),     ROUTE(bottomless),
	ROUTE(signalled),   ROUTE(alternate), ROUTE(vdso),     ROUTE(binding),
	ROUTE(thread),	    ROUTE(vforking),  ROUTE(framed),   ROUTE(frameless),
	ROUTE(jit),	    ROUTE(raw),
#ifdef WITH_DLOPEN
	ROUTE(reload),
#endif
	{NULL, NULL},
};

int main(int argc, char **argv)
{
	require(argc > 3, "usage: call_chains spin|sleep|step MILLISECONDS ROUTE...");
	mode = !strcmp(argv[1], "spin") ? SPIN : !strcmp(argv[1], "sleep") ? SLEEP : STEP;
	duration_ns = strtol(argv[2], NULL, 10) * 1000000;
	if (mode == STEP)
		require(!raise(SIGSTOP), "raise");
	for (char **name = argv + 3; *name; name++) {
		if (!strcmp(*name, "exec"))
			require(name[1] && !execv(name[1], name + 1), "exec");
		const struct route *route = routes;
		while (route->name && strcmp(route->name, *name) != 0)
			route++;
		require(route->name != NULL, *name);
		route->take();
	}
	return 0;
}
