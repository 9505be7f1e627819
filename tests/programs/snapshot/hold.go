// Holds 64 MiB in Go's heap until its input ends.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
)

func main() {
	held := bytes.Repeat([]byte{1}, 64<<20)
	fmt.Println(os.Getpid())
	os.Stdin.Read(make([]byte, 1))
	runtime.KeepAlive(held)
}
