// Spins on a goroutine, in a leaf that has no frame, for the unwinder's tests.
package main

var sink int

//go:noinline
func spin() {
	for turn := 0; turn < 1000000; turn++ {
		sink += turn
	}
}

//go:noinline
func work() {
	for round := 0; round < 100; round++ {
		spin()
	}
}

func worker(done chan bool) {
	work()
	done <- true
}

func main() {
	done := make(chan bool)
	go worker(done)
	<-done
}
