// A known call graph, for the unwinder's tests. Its calls are short, so that many samples fall in
// prologues and epilogues, and it visits the system stack, the vdso and the scheduler.
package main

import (
	"runtime"
	"sync"
	"syscall"
	"time"
)

var sink int
var garbage []*int

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func leaf(n int) int { return n*n + 1 }

//go:noinline
func inner(n int) int { return leaf(n) + 1 }

//go:noinline
func middle(n int) int { return inner(n) + 1 }

//go:noinline
func outer() {
	for n := 0; n < 100000; n++ {
		sink += middle(n)
	}
}

//go:noinline
func readClock() {
	for n := 0; n < 5000; n++ {
		sink += time.Now().Nanosecond()
	}
}

// The runtime does most of this on the system stack.
//
//go:noinline
func readStatistics() {
	var statistics runtime.MemStats
	for n := 0; n < 50; n++ {
		runtime.ReadMemStats(&statistics)
	}
}

//go:noinline
func collect() {
	garbage = make([]*int, 20000)
	for n := range garbage {
		garbage[n] = new(int)
	}
	runtime.GC()
}

// The threads that parked these goroutines go to sleep with nothing else to run.
//
//go:noinline
func parked(release chan bool, group *sync.WaitGroup) {
	<-release
	group.Done()
}

func main() {
	for _, part := range []func(){outer, readClock, readStatistics, collect} {
		for end := cpuTime() + 120*time.Millisecond; cpuTime() < end; {
			part()
		}
	}
	release := make(chan bool)
	var group sync.WaitGroup
	for n := 0; n < 8; n++ {
		group.Add(1)
		go parked(release, &group)
	}
	time.Sleep(150 * time.Millisecond)
	close(release)
	group.Wait()
}
