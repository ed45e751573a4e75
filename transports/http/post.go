package http

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
)

const (
	// batchBytes is how far a body of frames may exceed the limit for one frame.
	batchBytes = 256 << 10
	// numberHeader gives the number of a body's first frame. Frames count from
	// 1, which is the first after the join.
	numberHeader = "Frame-Number"
)

// open starts a connection, and answers once the server has judged the join.
func (t *transport) open(w http.ResponseWriter, r *http.Request) {
	if t.ctx.Err() != nil {
		refuse(w, "unavailable", "the server is stopping", true)
		return
	}
	join, err := readBody(w, r, t.server.MaxFrameBytes())
	if errors.Is(err, transports.ErrFrameTooLarge) {
		refuse(w, "frame_too_large", fmt.Sprintf("a frame is at most %d bytes", t.server.MaxFrameBytes()), false)
		return
	}
	if err != nil {
		refuse(w, "bad_frame", err.Error(), false)
		return
	}
	target := transports.Target{Kind: r.PathValue("kind"), Name: r.PathValue("name"), Encoding: transports.JSON, RemoteAddr: r.RemoteAddr}
	c := t.start(target, join)
	defer c.release()

	ctx, cancel := context.WithTimeout(r.Context(), waitLimit)
	defer cancel()
	frames, err := c.window.after(ctx, 0, 0)
	var first wire.ServerFrame
	if len(frames) > 0 {
		first, _ = wire.ParseServer(frames[0]) // What cannot be read is no refusal.
	}
	switch {
	case first.Type == wire.ErrorFrame && first.Fatal:
		respond(w, refusalStatus(first.Code, first.Retry), frames[0])
	case err != nil || r.Context().Err() != nil:
		refuse(w, "unavailable", "the connection ended before the join was answered", true)
	default:
		respond(w, http.StatusOK, fmt.Appendf(nil, `{"connection":%q,"id":%q,"secret":%q}`, c.id+secretSeparator+c.secret, c.id, c.secret))
		return
	}
	// Nobody knows the id.
	c.abandon()
	t.forget(c.id)
}

// hangUp ends a connection as closing a socket would.
func (t *transport) hangUp(w http.ResponseWriter, _ *http.Request, c *conn) {
	c.abandon()
	t.forget(c.id)
	w.WriteHeader(http.StatusNoContent)
}

// receive passes a request's frames to the server.
func (t *transport) receive(w http.ResponseWriter, r *http.Request, c *conn) {
	if c.isClosed() {
		gone(w)
		return
	}
	select {
	case c.posting <- struct{}{}:
		defer func() { <-c.posting }()
	case <-c.closed:
		gone(w)
		return
	case <-r.Context().Done():
		return
	}
	limit := t.server.MaxFrameBytes()
	frames, err := readFrames(w, r, limit)
	if errors.Is(err, transports.ErrFrameTooLarge) {
		c.pass(incoming{err: err})
		refuse(w, "frame_too_large", fmt.Sprintf("a frame is at most %d bytes, and a body %d", limit, limit+batchBytes), false)
		return
	}
	if err == nil {
		frames, err = c.untaken(frames, r.Header.Get(numberHeader))
	}
	if len(frames) == 0 && !c.allowFruitless(w) {
		return
	}
	if err != nil {
		warn(w, http.StatusBadRequest, "bad_frame", err.Error())
		return
	}
	for _, frame := range frames {
		if !c.pass(incoming{frame: frame}) {
			gone(w)
			return
		}
		c.taken++
		if isLeave(frame) {
			// The client knows why it ends, so no last frames are kept for it.
			c.abandon()
			t.forget(c.id)
		}
	}
	w.WriteHeader(http.StatusNoContent)
}

// untaken drops the frames that an earlier POST delivered. A browser repeats a
// POST by itself when a reused socket closes before the answer.
func (c *conn) untaken(frames []json.RawMessage, number string) ([]json.RawMessage, error) {
	if number == "" {
		return frames, nil
	}
	first, err := strconv.ParseUint(number, 10, 64)
	if err != nil || first == 0 || first > c.taken+1 {
		return nil, fmt.Errorf("%s must be from 1 to %d, the number of the next frame", numberHeader, c.taken+1)
	}
	return frames[min(c.taken+1-first, uint64(len(frames))):], nil
}

func isLeave(frame []byte) bool {
	if !bytes.Contains(frame, []byte(wire.Leave)) {
		return false // most frames are spared a second parse
	}
	parsed, err := wire.ParseClient(frame, false)
	return err == nil && parsed.Type == wire.Leave
}

// pass waits for the server to read in, and reports whether it did.
func (c *conn) pass(in incoming) bool {
	select {
	case c.posted <- in:
		return true
	case <-c.closed:
		return false
	}
}

func readFrames(w http.ResponseWriter, r *http.Request, maxFrameBytes int) ([]json.RawMessage, error) {
	body, err := readBody(w, r, maxFrameBytes+batchBytes)
	if err != nil {
		return nil, err
	}
	var frames []json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, &frames)); ok {
		return nil, fmt.Errorf("the body is not JSON: %w", syntax)
	}
	if frames == nil {
		return nil, errors.New(`the body must be an array of frames, such as [{"t":"resync"}]`)
	}
	for _, frame := range frames {
		if len(frame) > maxFrameBytes {
			return nil, transports.ErrFrameTooLarge
		}
	}
	return frames, nil
}

func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	if r.ContentLength > int64(limit) {
		return nil, transports.ErrFrameTooLarge
	}
	// This fails only behind a middleware that hides the connection.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(waitLimit))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if err == nil {
		body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	}
	if errors.As(err, new(*http.MaxBytesError)) || len(body) > limit {
		return nil, transports.ErrFrameTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	return body, nil
}
