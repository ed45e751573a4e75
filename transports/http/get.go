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
		complain(w, http.StatusBadRequest, "bad_cursor", "after and Last-Event-ID must be the number of a frame, or 0")
		return
	}
	ticket, err := c.outbox.resume(cursor)
	switch {
	case err == nil && c.outbox.exhausted(cursor):
		t.forget(c.id)
		gone(w)
	case err != nil && c.isClosed():
		gone(w)
	case errors.Is(err, errCursorLost):
		complain(w, http.StatusConflict, "cursor_lost", err.Error())
	case err != nil:
		complain(w, http.StatusBadRequest, "bad_cursor", err.Error())
	case strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), "text/event-stream"):
		stream(r.Context(), w, c.outbox, ticket, cursor)
	default:
		poll(r.Context(), w, c.outbox, ticket, cursor)
	}
}

func poll(ctx context.Context, w http.ResponseWriter, o *outbox, ticket, cursor uint64) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	frames, err := o.after(ctx, ticket, cursor)
	if errors.Is(err, io.EOF) {
		gone(w)
		return
	}
	head := fmt.Appendf(nil, `{"cursor":%d,"frames":[`, cursor+uint64(len(frames)))
	respond(w, http.StatusOK, head, bytes.Join(frames, []byte(",")), []byte("]}"))
}

func stream(ctx context.Context, w http.ResponseWriter, o *outbox, ticket, cursor uint64) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	events := []byte("retry: 500\n\n")
	for send(w, events) == nil && flush(w) == nil {
		o.streamed(ticket, cursor)
		wait, cancel := context.WithTimeout(ctx, heartbeat)
		frames, err := o.after(wait, ticket, cursor)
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
