// One wait in a system call, on a goroutine's stack.
package main

import (
	"fmt"
	"syscall"
	"time"
)

//go:noinline
func site() {
	start := time.Now()
	left := syscall.NsecToTimespec(200e6)
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
	fmt.Println("main.site", time.Since(start).Nanoseconds())
}

//go:noinline
func outer() { site() }

func main() { outer() }
