// Traces waits of known lengths into the file that its argument names.
package main

import (
	"context"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"syscall"
	"time"
)

const (
	idleWorkers = 8
	contenders  = 3
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Each contender waits for about 100 ms.
func contend(mutex *sync.Mutex, done *sync.WaitGroup) {
	mutex.Lock()
	mutex.Unlock()
	done.Done()
}

func holdMutex() {
	var mutex sync.Mutex
	var done sync.WaitGroup
	mutex.Lock()
	done.Add(contenders)
	for i := 0; i < contenders; i++ {
		go contend(&mutex, &done)
	}
	time.Sleep(100 * time.Millisecond)
	mutex.Unlock()
	done.Wait()
}

func receive() {
	answer := make(chan int)
	time.AfterFunc(50*time.Millisecond, func() { answer <- 1 })
	<-answer
}

func readSocket() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	defer client.Close()
	server, err := listener.Accept()
	check(err)
	time.AfterFunc(200*time.Millisecond, func() { server.Close() })
	client.Read(make([]byte, 1))
}

func nap() {
	time.Sleep(100 * time.Millisecond)
}

func callKernel() {
	left := syscall.NsecToTimespec(int64(50 * time.Millisecond))
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

var sum uint64

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano())
}

// On a loaded machine it goes on until the profiler has had its turns.
func compute() {
	enough := cpuTime() + 50*time.Millisecond
	for end := time.Now().Add(150 * time.Millisecond); time.Now().Before(end) || cpuTime() < enough; {
		for i := uint64(0); i < 100000; i++ {
			sum += i * i
		}
	}
}

func idleWorker(jobs <-chan int) {
	for range jobs {
	}
}

func feed(jobs chan<- int) {
	for range time.Tick(100 * time.Millisecond) {
		for i := 0; i < idleWorkers; i++ {
			jobs <- i
		}
	}
}

func stuck() {
	select {}
}

func main() {
	file, err := os.Create(os.Args[1])
	check(err)
	check(pprof.StartCPUProfile(io.Discard))
	check(trace.Start(file))
	jobs := make(chan int)
	for i := 0; i < idleWorkers; i++ {
		go idleWorker(jobs)
	}
	go feed(jobs)
	go stuck()

	holdMutex()
	request, task := trace.NewTask(context.Background(), "request")
	trace.WithRegion(request, "fetch", readSocket)
	trace.WithRegion(request, "answer", receive)
	task.End()
	trace.WithRegion(context.Background(), "rest", nap)
	callKernel()
	compute()
	runtime.GC()

	trace.Stop()
	pprof.StopCPUProfile()
	check(file.Close())
}
