// Writes heap, allocs, block, mutex, goroutine and cpu profiles into the current folder.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

func allocate(size int) []byte { return make([]byte, size) }

func contend() {
	var lock sync.Mutex
	done := make(chan bool)
	lock.Lock()
	go func() {
		lock.Lock()
		done <- true
	}()
	time.Sleep(20 * time.Millisecond)
	lock.Unlock()
	<-done
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	pprof.StartCPUProfile(create("cpu"))
	for i := 0; i < 20000; i++ {
		kept = append(kept[:i%100], allocate(100000))
	}
	contend()
	pprof.StopCPUProfile()
	runtime.GC()
	for _, name := range []string{"heap", "allocs", "block", "mutex", "goroutine"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
}
