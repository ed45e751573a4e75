// Package transports is the contract between a server and the ways in which
// players reach it. A transport only carries frames: joining, authentication,
// rate limits and backpressure are the server's.
//
// Package transporttest checks an implementation against this contract.
package transports

import (
	"context"
	"errors"
	"net/http"
)

// A Transport accepts connections and hands each to the server.
type Transport interface {
	// Attach is called once, before the server takes players, and must not
	// block. Whatever the transport starts must end when ctx does.
	Attach(ctx context.Context, server Server) error
}

// Server is the game server as a transport sees it. Its methods may be called
// from any goroutine.
type Server interface {
	// Serve runs a connection until it ends. By then it has called conn.Close
	// exactly once, and no Read or Write is in progress.
	Serve(conn Conn, target Target)

	// Handle adds a route to the player listener, and may be called only
	// during Attach. The pattern's {parameters} are read with
	// [http.Request.PathValue].
	Handle(method, pattern string, handler http.Handler)

	// MaxFrameBytes is the size of the largest frame that a client may send.
	MaxFrameBytes() int

	// AllowsOrigin reports whether a browser page that made this request may
	// connect. A request with no Origin header is allowed.
	AllowsOrigin(r *http.Request) bool
}

// Target says what a connection asked for. The server validates it.
type Target struct {
	Kind, Name string
	Encoding   Encoding
	// RemoteAddr is the client's "ip:port", for the log and for the limit on one
	// address's connections. With anything else, such as "", that limit does not apply.
	RemoteAddr string
}

// Encoding names a wire encoding. Its value is the WebSocket subprotocol.
type Encoding string

// The two encodings carry the same frames.
const (
	JSON   Encoding = "gameserver.v1.json"
	Binary Encoding = "gameserver.v1.bin"
)

// Conn is one player's connection: whole frames, in order, each way.
// One Read, one Write and Close may run at the same time.
type Conn interface {
	// Read blocks for the client's next frame, which stays valid until the
	// next Read. It returns [ErrFrameTooLarge] for a frame over the limit,
	// without having buffered it, and Write must still work afterwards.
	// Any error ends the connection.
	Read() ([]byte, error)

	// Write sends a frame and must not keep it. It blocks while the client is
	// not reading, which is how the server learns that the client is behind.
	Write(frame []byte) error

	// Close ends the connection and unblocks Read and Write. Frames already
	// written should still reach a client that is reading. It returns within
	// a few seconds, whatever the client does.
	Close()
}

// A TryWriter is a [Conn] that can often write without blocking. A world then
// sends from its own goroutine, which spares it waking another for each frame.
type TryWriter interface {
	// TryWrite is Write, and never runs at the same time as it, but returns at
	// once. If it reports false it has sent none of the frame, which the server
	// then gives to Write.
	TryWrite(frame []byte) bool
}

// ErrFrameTooLarge is what [Conn.Read] returns for a frame over
// [Server.MaxFrameBytes].
var ErrFrameTooLarge = errors.New("frame is too large")
