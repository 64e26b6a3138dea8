// SPDX-License-Identifier: GPL-2.0

// Spins in leaf, beneath outer.
package main

var sum uint64

//go:noinline
func leaf() {
	for i := uint64(0); i < 50000000; i++ {
		sum = sum*31 + i
	}
}

//go:noinline
func outer() {
	leaf()
}

func main() {
	outer()
}
