// Usage: server FILE BYTES
//
// An HTTP server under its own load on loopback, which stops when its trace has reached a size.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/trace"
	"strconv"
	"sync"
	"time"
)

const (
	clients  = 32
	auditors = 4
	stages   = 16
	accounts = 64
)

type bank struct {
	mutex    sync.Mutex
	balances [accounts]int
	audits   chan chan int
}

func (b *bank) deposit(account int) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.balances[account]++
	b.audit()
	return b.balances[account]
}

func (b *bank) audit() {
	verdict := make(chan int)
	for i := 0; i < stages; i++ {
		b.audits <- verdict
		<-verdict
	}
}

func (b *bank) auditor() {
	for verdict := range b.audits {
		verdict <- 1
	}
}

func (b *bank) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	ctx, task := trace.NewTask(request.Context(), "request")
	defer task.End()
	account, _ := strconv.Atoi(request.URL.Path[1:])
	region := trace.StartRegion(ctx, "deposit")
	balance := b.deposit(account % accounts)
	region.End()
	json.NewEncoder(writer).Encode(map[string]int{"account": account, "balance": balance})
}

func load(client *http.Client, url string) {
	for account := 0; ; account++ {
		response, err := client.Get(url + "/" + strconv.Itoa(account))
		if err != nil {
			log.Fatal(err)
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

func awaitSize(file *os.File, size int64) {
	for {
		if status, err := file.Stat(); err != nil || status.Size() >= size {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func main() {
	size, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.Create(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	handler := &bank{audits: make(chan chan int)}
	for i := 0; i < auditors; i++ {
		go handler.auditor()
	}
	server := httptest.NewServer(handler)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	for i := 0; i < clients; i++ {
		go load(client, server.URL)
	}
	awaitSize(file, size)
	trace.Stop()
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
}
