// Spends 200 ms in a method, through an inlined call, and 100 ms in a function.
package main

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"
)

type grid struct{ sum int }

func cpuMs() float64 {
	const threadCPUTime = 3
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadCPUTime, uintptr(unsafe.Pointer(&now)), 0)
	return float64(now.Nano()) / 1e6
}

func (g *grid) touch() {
	for turn := 0; turn < 200000; turn++ {
		g.sum += turn
	}
}

//go:noinline
func (g *grid) fill() {
	start := cpuMs()
	for cpuMs()-start < 200 {
		g.touch()
	}
	fmt.Printf("heavy %.1f\n", cpuMs()-start)
}

//go:noinline
func draw(g *grid) {
	start := cpuMs()
	for cpuMs()-start < 100 {
		g.touch()
	}
	fmt.Printf("light %.1f\n", cpuMs()-start)
}

func main() {
	runtime.LockOSThread()
	g := &grid{}
	g.fill()
	draw(g)
}
