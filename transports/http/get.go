package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// deliver answers a GET with the frames after its cursor.
func (t *transport) deliver(w http.ResponseWriter, r *http.Request, c *conn) {
	cursor, err := strconv.ParseUint(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		if c.allowFruitless(w) {
			warn(w, http.StatusBadRequest, "bad_cursor", "after and Last-Event-ID must be the number of a frame, or 0")
		}
		return
	}
	if !c.window.acknowledges(cursor) && !c.allowFruitless(w) {
		return
	}
	defer c.holdSocket(r)()
	ticket, err := c.window.resume(cursor)
	switch {
	case err == nil && c.window.exhausted(cursor):
		t.forget(c.id)
		gone(w)
	case err != nil && c.isClosed():
		gone(w)
	case errors.Is(err, errCursorLost):
		warn(w, http.StatusConflict, "cursor_lost", err.Error())
	case err != nil:
		warn(w, http.StatusBadRequest, "bad_cursor", err.Error())
	case strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), "text/event-stream"):
		stream(r.Context(), w, c.window, ticket, cursor)
	default:
		poll(r.Context(), w, c.window, ticket, cursor)
	}
}

func poll(ctx context.Context, w http.ResponseWriter, win *sendWindow, ticket, cursor uint64) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	frames, err := win.after(ctx, ticket, cursor)
	if errors.Is(err, io.EOF) {
		gone(w)
		return
	}
	head := fmt.Appendf(nil, `{"cursor":%d,"frames":[`, cursor+uint64(len(frames)))
	respond(w, http.StatusOK, head, bytes.Join(frames, []byte(",")), []byte("]}"))
}

func stream(ctx context.Context, w http.ResponseWriter, win *sendWindow, ticket, cursor uint64) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	events := []byte("retry: 500\n\n")
	for send(w, events) == nil && flush(w) == nil {
		win.streamed(ticket, cursor)
		wait, cancel := context.WithTimeout(ctx, heartbeat)
		frames, err := win.after(wait, ticket, cursor)
		cancel()
		if err != nil || ctx.Err() != nil {
			return
		}
		events = nil
		for _, frame := range frames {
			cursor++
			events = fmt.Appendf(events, "id: %d\ndata: %s\n\n", cursor, frame)
		}
		if events == nil {
			events = []byte(":\n\n")
		}
	}
}
