package http

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/internal/wire"
)

// sendChunkBytes is how much of a response must go out within waitLimit.
const sendChunkBytes = 64 << 10

// refusalStatus is the HTTP status for a fatal error frame. Unlike the other
// routes, this protocol promises its clients 403 for every code that it does not list.
func refusalStatus(code string, retry bool) int {
	switch code {
	case "bad_frame", "bad_name":
		return http.StatusBadRequest
	case "unauthorized":
		return http.StatusUnauthorized
	case "not_found":
		return http.StatusNotFound
	case "join_timeout":
		return http.StatusRequestTimeout
	case "world_full":
		return http.StatusConflict
	case "gone":
		return http.StatusGone
	case "frame_too_large":
		return http.StatusRequestEntityTooLarge
	case "rate_limited":
		return http.StatusTooManyRequests
	case "unavailable", "too_many_worlds", "too_many_connections":
		return http.StatusServiceUnavailable
	}
	if retry {
		return http.StatusServiceUnavailable
	}
	return http.StatusForbidden
}

// refuse answers a request that leaves no connection to go on with.
func refuse(w http.ResponseWriter, code, message string, retry bool) {
	respond(w, refusalStatus(code, retry), wire.Fatal(wire.Error{Code: code, Message: message}, retry))
}

func gone(w http.ResponseWriter) {
	refuse(w, "gone", "the connection has ended or does not exist; open a new one", true)
}

// warn answers a bad request that the connection survives.
func warn(w http.ResponseWriter, status int, code, message string) {
	respond(w, status, wire.Warning(wire.Error{Code: code, Message: message}))
}

// respond sends a line of JSON, given in parts.
func respond(w http.ResponseWriter, status int, parts ...[]byte) {
	parts = append(parts, []byte("\n"))
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(length))
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	for _, part := range parts {
		if send(w, part) != nil {
			return
		}
	}
}

// send writes to a client that may be slow but not stalled.
func send(w http.ResponseWriter, data []byte) error {
	for chunk := range slices.Chunk(data, sendChunkBytes) {
		// This fails only behind a middleware that hides the connection.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(waitLimit))
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func flush(w http.ResponseWriter) error { return http.NewResponseController(w).Flush() }
