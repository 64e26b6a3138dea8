// SPDX-License-Identifier: GPL-2.0

// Calls whose stacks the runtime moves, and whose goroutines it moves from thread to thread.
package main

import (
	"os"
	"sync"
	"time"
)

//go:noinline
func fill(depth int) int {
	var room [256]int
	room[depth%256] = 1
	if depth == 0 {
		return 0
	}
	return fill(depth-1) + room[depth%256]
}

//go:noinline
func grow() int {
	return fill(50)
}

//go:noinline
func nap(length time.Duration) {
	time.Sleep(length)
}

//go:noinline
func serve(length time.Duration) {
	grow()
	nap(length)
}

//go:noinline
func queue(gate chan bool, arrived *sync.WaitGroup) {
	arrived.Done()
	<-gate
}

//go:noinline
func fail() {
	panic("ball")
}

//go:noinline
func survive() {
	defer func() { recover() }()
	fail()
}

func main() {
	var done sync.WaitGroup
	if len(os.Args) > 1 && os.Args[1] == "crowd" {
		gate := make(chan bool)
		for i := 0; i < 3000; i++ {
			done.Add(1)
			go queue(gate, &done)
		}
		done.Wait()
		return
	}
	if len(os.Args) > 1 {
		go nap(time.Hour)
		for i := 0; i < 40; i++ {
			done.Add(1)
			go func(length time.Duration) {
				serve(length)
				done.Done()
			}(time.Duration(i%2) * time.Second)
		}
		done.Wait()
		return
	}
	survive()
	println(grow())
}
