// Writes a flight recorder's window, which starts in mid-run, to the file that its argument names.
package main

import (
	"log"
	"os"
	"runtime/trace"
	"time"
)

func nap() {
	time.Sleep(10 * time.Millisecond)
}

func stuck() {
	select {}
}

func main() {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Millisecond})
	if err := recorder.Start(); err != nil {
		log.Fatal(err)
	}
	go stuck()
	// Each write ends a generation, so the last window has lost the first ones.
	for round := 0; round < 5; round++ {
		for i := 0; i < 5; i++ {
			nap()
		}
		file, err := os.Create(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		if _, err := recorder.WriteTo(file); err != nil {
			log.Fatal(err)
		}
		file.Close()
	}
}
