// SPDX-License-Identifier: GPL-2.0

// Makes the runtime move a stack while grow is on it, which a return probe would not survive.
package main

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
	return fill(500)
}

func main() {
	println(grow())
}
