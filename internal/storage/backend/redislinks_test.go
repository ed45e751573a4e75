package backend

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
)

func connect(t *testing.T, all *links) (near, far net.Conn) {
	pipe, far := net.Pipe()
	dial := all.DialHook(func(context.Context, string, string) (net.Conn, error) { return pipe, nil })
	return testkit.Must(dial(t.Context(), "", "")), far
}

// ask sends a request that is never answered, to a peer that reads a piece after each pause.
func ask(t *testing.T, all *links, size int, pause time.Duration) <-chan error {
	conn, far := connect(t, all)
	go func() {
		for err := error(nil); err == nil; _, err = far.Read(make([]byte, writePiece)) {
			time.Sleep(pause)
		}
	}()
	failed := make(chan error, 1)
	go func() {
		_, err := conn.Write(make([]byte, size))
		if err == nil {
			_, err = conn.Read(make([]byte, 1))
		}
		failed <- err
	}()
	return failed
}

// untilCut is how long a link lasts while Redis answers on others.
func untilCut(all *links) time.Duration {
	began := time.Now()
	for {
		answered := time.Now()
		time.Sleep(probeInterval)
		if synctest.Wait(); all.cutSilent(answered) > 0 {
			return time.Since(began)
		}
	}
}

func TestALinkIsCutOnlyOnceItsRequestMustHaveArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all links
		for _, c := range []struct {
			size        int
			pause, want time.Duration
		}{
			{100, 0, 3 * time.Second},
			{1 << 20, time.Second, 20 * time.Second}, // It moves for 16 s.
			{1 << 20, 0, 7 * time.Second},
			{1 << 20, 0, 19 * time.Second},
			{100, 0, 3 * time.Second},
		} {
			failed := ask(t, &all, c.size, c.pause)
			equal(t, untilCut(&all), c.want)
			equal(t, errors.Is(<-failed, io.EOF), true)
		}
	})
}

func TestATimeoutAlsoEndsTheIdleLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all links
		idle, _ := connect(t, &all)
		used, _ := connect(t, &all)
		testkit.OK(t, used.SetDeadline(time.Now().Add(time.Second)))
		_, err := used.Read(make([]byte, 1))
		testkit.ErrorSays(t, err, "timeout")
		_, err = idle.Write([]byte{0})
		equal(t, errors.Is(err, io.EOF), true)
	})
}

func TestNoLinkIsCutWhileRedisAnswersNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all links
		answered := time.Now()
		ask(t, &all, 100, 0)
		time.Sleep(time.Hour)
		equal(t, all.cutSilent(answered), 0)
		equal(t, untilCut(&all), probeInterval)
	})
}
