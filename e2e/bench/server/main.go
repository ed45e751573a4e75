//go:build linux

// Command server is gameserver with the benchmark's three games compiled in.
package main

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"

	"github.com/gameserver/gameserver"
)

func main() {
	go profileBetweenSignals()
	gameserver.Main(rooms, crowd, objects)
}

// profileBetweenSignals writes PID.prof, a CPU profile from one SIGUSR1 to the next.
func profileBetweenSignals() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	<-signals
	file, err := os.Create(fmt.Sprintf("%d.prof", os.Getpid()))
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err == nil {
		<-signals
		pprof.StopCPUProfile()
		err = file.Close()
	}
	if err != nil {
		log.Fatal(err)
	}
}
