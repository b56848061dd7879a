// Writes each of Go's own profiles of itself into the current directory, as NAME.pb.gz.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

var (
	sum  int
	kept [][]byte
)

func step(i int) int {
	return i * i % 7
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano())
}

//go:noinline
func spin() {
	for start := cpuTime(); cpuTime()-start < 150*time.Millisecond; {
		for i := 0; i < 1000000; i++ {
			sum += step(i)
		}
	}
}

//go:noinline
func allocate(count int) {
	for i := 0; i < count; i++ {
		kept = append(kept, make([]byte, 65536))
	}
}

// Each thread holds the lock while it sleeps, so that the others have to wait for it.
func contend() {
	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := 0; round < 5; round++ {
				lock.Lock()
				time.Sleep(time.Millisecond)
				lock.Unlock()
			}
		}()
	}
	group.Wait()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func save(profile string, name string, debug int) {
	runtime.GC()
	file := create(name)
	check(pprof.Lookup(profile).WriteTo(file, debug))
	check(file.Close())
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	allocate(10)
	save("heap", "early.pb.gz", 0)
	kept = nil
	allocate(3)
	save("heap", "heap.pb.gz", 0)
	save("heap", "heap.txt", 1)

	check(pprof.StartCPUProfile(create("cpu.pb.gz")))
	pprof.Do(context.Background(), pprof.Labels("request", "7"), func(context.Context) { spin() })
	pprof.StopCPUProfile()
	contend()
	for _, profile := range []string{"block", "mutex", "goroutine"} {
		save(profile, profile+".pb.gz", 0)
	}
}
