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

// cursorHeader carries a GET's cursor without changing its URL.
const cursorHeader = "Last-Event-ID"

// deliver answers a GET with the frames after its cursor.
func (t *transport) deliver(w http.ResponseWriter, r *http.Request, c *conn) {
	cursor, err := strconv.ParseUint(cmp.Or(r.Header.Get(cursorHeader), r.URL.Query().Get("after"), "0"), 10, 64)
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
		stream(r.Context(), w, c, ticket, cursor)
	default:
		poll(r.Context(), w, c.window, ticket, cursor)
	}
}

func poll(ctx context.Context, w http.ResponseWriter, win *sendWindow, ticket, cursor uint64) {
	ctx, cancel := context.WithTimeout(ctx, quietLimit)
	defer cancel()
	frames, err := win.after(ctx, ticket, cursor)
	if errors.Is(err, io.EOF) {
		gone(w)
		return
	}
	head := fmt.Appendf(nil, `{"cursor":%d,"frames":[`, cursor+uint64(len(frames)))
	respond(w, http.StatusOK, head, bytes.Join(frames, []byte(",")), []byte("]}"))
}

// stream sends events until the client has been quiet for too long. One that is
// still there then opens the stream again.
func stream(ctx context.Context, w http.ResponseWriter, c *conn, ticket, cursor uint64) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	events := []byte("retry: 500\n\n")
	for send(w, events) == nil && flush(w) == nil {
		c.window.streamed(ticket, cursor)
		left := quietLimit - c.quietFor()
		if left <= 0 {
			_ = send(w, fmt.Appendf(nil, "id: %d\nretry: 50\n\n", cursor)) // The stream ends either way.
			return
		}
		wait, cancel := context.WithTimeout(ctx, left)
		frames, err := c.window.after(wait, ticket, cursor)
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
			events = []byte(":\n\n") // keeps proxies from closing an idle stream
		}
	}
}
