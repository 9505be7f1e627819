// Lists "data", and copies its files to "out", each on a thread of its own.
package main

import (
	"os"
	"runtime"
	"sync"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	var copies sync.WaitGroup
	for _, entry := range must(os.ReadDir("data")) {
		copies.Add(1)
		go func(name string) {
			runtime.LockOSThread()
			must(0, os.WriteFile("out/"+name, must(os.ReadFile("data/"+name)), 0o666))
			copies.Done()
		}(entry.Name())
	}
	copies.Wait()
	os.Stat("absent")
}
