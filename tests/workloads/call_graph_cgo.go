// Works and waits in C that is called from Go, for the unwinder's tests.
package main

/*
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Unless it is built with frame pointers, this has only that register left for its counter.
__attribute__((noinline)) static void c_spin(void) {
	for (int turn = 0; turn < 1000000; turn++) {
#if defined(__x86_64__)
		__asm__ volatile("" ::: "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10",
				 "r11", "r12", "r13", "r14", "r15");
#else
		__asm__ volatile("");
#endif
	}
}

__attribute__((noinline)) static void c_work(void) {
	for (clock_t end = clock() + CLOCKS_PER_SEC / 7; clock() < end;)
		c_spin();
}

__attribute__((noinline)) static void c_wait(void) {
	struct timespec left = {.tv_nsec = 300000000};
	while (syscall(SYS_nanosleep, &left, &left))
		;
}

// With 128 KiB, the kernel's copy ends inside this frame.
__attribute__((noinline)) static void c_fill(int size) {
	volatile char buffer[size];
	for (int at = 0; at < 200000; at++)
		buffer[at % size] = 1;
}
*/
import "C"

import (
	"syscall"
	"time"
)

//go:noinline
func work() { C.c_work() }

//go:noinline
func wait() { C.c_wait() }

//go:noinline
func descend(levels int, size C.int) {
	if levels > 0 {
		descend(levels-1, size)
	} else {
		C.c_fill(size)
	}
}

// The goroutine is deeper than the kernel's chain, and its C code shares the system stack with the
// scheduler, which runs at each sleep.
func alternate() {
	for turn := 0; turn < 200; turn++ {
		descend(200, 1<<10)
		time.Sleep(100 * time.Microsecond)
		descend(200, 128<<10)
		time.Sleep(100 * time.Microsecond)
	}
}

func main() {
	if _, isSet := syscall.Getenv("DEEP"); isSet {
		alternate()
		return
	}
	work()
	wait()
}
