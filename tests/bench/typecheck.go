// SPDX-License-Identifier: GPL-2.0

// A program to profile: it type-checks Go's own library for some seconds. Go keeps frame
// pointers and symbols, and these passes recurse, so its stacks are deep and most of them differ.
package main

import (
	"go/importer"
	"go/token"
	"log"
	"os"
	"time"
)

func main() {
	length, err := time.ParseDuration(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for start := time.Now(); time.Since(start) < length; {
		source := importer.ForCompiler(token.NewFileSet(), "source", nil)
		if _, err := source.Import("go/types"); err != nil {
			log.Fatal(err)
		}
	}
}
