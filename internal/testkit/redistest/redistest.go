// Package redistest runs real Redis servers and Sentinels on loopback, for the
// length of a test.
package redistest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/gameserver/gameserver/internal/testkit"
)

// MasterName is the name by which a Sentinel knows its master.
const MasterName = "game"

// Server is a redis-server process. Call its methods from the test's goroutine.
type Server struct {
	t        testing.TB
	dir      string
	port     int
	settings []string
	sentinel bool
	process  *os.Process
	exited   chan struct{}
}

// Start runs a Redis with durable settings, then the given lines of redis.conf.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	durable := []string{`save ""`, "appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0"}
	return start(&Server{t: t, settings: append(durable, settings...)})
}

// StartReplica runs a replica of s and waits until it has caught up.
func (s *Server) StartReplica() *Server {
	s.t.Helper()
	replica := Start(s.t, fmt.Sprintf("replicaof 127.0.0.1 %d", s.port))
	testkit.Eventually(s.t, "the replica is in sync", func() bool {
		return strings.Contains(fmt.Sprint(replica.Do("INFO", "replication")), "master_link_status:up")
	})
	return replica
}

// StartSentinel runs a Sentinel that watches s and can fail it over alone.
// Start the replicas first.
func (s *Server) StartSentinel() *Server {
	s.t.Helper()
	return start(&Server{t: s.t, sentinel: true, settings: []string{
		fmt.Sprintf("sentinel monitor %s 127.0.0.1 %d 1", MasterName, s.port),
		"sentinel down-after-milliseconds " + MasterName + " 1000",
		"sentinel failover-timeout " + MasterName + " 5000",
	}})
}

func start(s *Server) *Server {
	s.t.Helper()
	s.dir = s.t.TempDir()
	s.t.Cleanup(s.Kill)
	var err error
	for range 5 { // Another process may take the port before Redis does.
		s.port = freePort(s.t)
		lines := append([]string{"bind 127.0.0.1", "port " + strconv.Itoa(s.port), "logfile redis.log"}, s.settings...)
		if err = os.WriteFile(filepath.Join(s.dir, "redis.conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			break
		}
		if err = s.launch(ready); err == nil {
			return s
		}
	}
	s.t.Fatal(err)
	return nil
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) string { return strconv.Itoa(freePort(t)) }

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// These are lines of Redis's log.
const ready, loading = "Ready to accept connections", "Loading RDB"

// launch learns from the log that the server is up, as a connection might reach
// another process on the same port.
func (s *Server) launch(ready string) error {
	command := exec.Command(testkit.Need(s.t, "redis-server", "redis-server"), "redis.conf")
	if s.sentinel {
		command.Args, ready = append(command.Args, "--sentinel"), "+monitor"
	}
	logFile := filepath.Join(s.dir, "redis.log")
	if err := os.RemoveAll(logFile); err != nil {
		return err
	}
	var output bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = s.dir, &output, &output
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = command.Process, exited
	go func() { _ = command.Wait(); close(exited) }()
	var failure error
	testkit.Eventually(s.t, "redis-server is ready", func() bool {
		log, _ := os.ReadFile(logFile)
		select {
		case <-exited:
			failure = fmt.Errorf("redis-server exited: %s%s", &output, log)
			return true
		default:
			return bytes.Contains(log, []byte(ready))
		}
	})
	return failure
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.port) }

// URL returns the value for store.redis.
func (s *Server) URL() string {
	if s.sentinel {
		return "redis://" + s.Addr() + "?master_name=" + MasterName
	}
	return "redis://" + s.Addr()
}

// Process returns the running process, for a test that sends it signals.
func (s *Server) Process() *os.Process { return s.process }

// Do runs a command, and fails the test on an error.
func (s *Server) Do(args ...any) any {
	s.t.Helper()
	client := redis.NewClient(&redis.Options{Addr: s.Addr(), ReadTimeout: testkit.Patience, Protocol: 2})
	defer func() { _ = client.Close() }()
	reply, err := client.Do(context.Background(), args...).Result()
	if err != nil {
		s.t.Fatalf("redis %v: %v", args, err)
	}
	return reply
}

// Kill ends the process at once, if it is running.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill() // It may have exited already.
		<-s.exited
	}
}

// Restart kills the server and starts it on the same port with the same files.
func (s *Server) Restart() { s.restart(ready) }

// RestartLoading is Restart, but returns once the server has begun to load its data.
func (s *Server) RestartLoading() { s.restart(loading) }

func (s *Server) restart(until string) {
	s.t.Helper()
	s.Kill()
	if err := s.launch(until); err != nil {
		s.t.Fatal(err)
	}
}

// RestartEmpty is Restart with the data lost.
func (s *Server) RestartEmpty() {
	s.t.Helper()
	s.Kill()
	for _, data := range []string{"appendonlydir", "dump.rdb"} {
		if err := os.RemoveAll(filepath.Join(s.dir, data)); err != nil {
			s.t.Fatal(err)
		}
	}
	s.Restart()
}
