// Like leak.c, but in Go's own heap.
package main

import "os"

var kept []byte

func main() {
	kept = make([]byte, 4321)
	os.Stdout.WriteString("to stdout\n")
	os.Stderr.WriteString("to stderr\n")
	os.Exit(7)
}
