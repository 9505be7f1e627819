// A service that is slow with an idle CPU: it asks its database with a lock held, so the requests
// go one at a time. It is its own database and its own clients, and prints its address.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"sync"
	"time"
)

var priceCache sync.Mutex

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	return listener
}

func beDatabase(listener net.Listener) {
	client, _ := listener.Accept()
	for query := make([]byte, 1); ; client.Write(query) {
		client.Read(query)
		time.Sleep(20 * time.Millisecond)
	}
}

func queryDatabase(database net.Conn) {
	query := make([]byte, 1)
	database.Write(query)
	database.Read(query)
}

func lookUpPrice(database net.Conn) {
	priceCache.Lock()
	queryDatabase(database)
	priceCache.Unlock()
}

func main() {
	store, front := listen(), listen()
	go beDatabase(store)
	database, _ := net.Dial("tcp", store.Addr().String())
	for i := 0; i < 8; i++ {
		go func() {
			for {
				lookUpPrice(database)
			}
		}()
	}
	fmt.Println(front.Addr())
	http.Serve(front, nil)
}
