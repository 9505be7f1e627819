// Sleeps in a system call, in code that has no .eh_frame.
package main

import "syscall"

//go:noinline
func nap() {
	left := syscall.NsecToTimespec(200e6)
	for syscall.Nanosleep(&left, &left) != nil {
	}
}

func main() {
	nap()
}
