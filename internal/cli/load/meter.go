package load

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

// maxUnacknowledged is how many inputs of one connection are timed at once.
const maxUnacknowledged = 1024

func metered(dial client.Dialer, s *stats) client.Dialer {
	return func(ctx context.Context, target transports.Target) (transports.Conn, transports.Encoding, error) {
		conn, encoding, err := dial(ctx, target)
		if err != nil {
			return nil, "", err
		}
		return &meter{Conn: conn, stats: s}, encoding, nil
	}
}

// meter counts a connection's frames and times its inputs. It keeps diffs from
// the client: no bot looks at its mirror, and decoding them would cost the bots
// more than making them costs the server.
type meter struct {
	transports.Conn
	stats *stats

	mu      sync.Mutex
	waiting []sentInput // oldest first
}

type sentInput struct {
	seq uint64
	at  time.Time
}

func (m *meter) Write(frame []byte) error {
	if parsed, err := wire.ParseClient(frame, true); err == nil && parsed.Type == wire.InputFrame {
		m.stats.inputs.Add(1)
		m.mu.Lock()
		if len(m.waiting) < maxUnacknowledged {
			m.waiting = append(m.waiting, sentInput{parsed.Seq, time.Now()})
		}
		m.mu.Unlock()
	}
	err := m.Conn.Write(frame)
	if err == nil {
		m.stats.sent.add(frame)
	}
	return err
}

func (m *meter) Read() ([]byte, error) {
	for {
		frame, err := m.Conn.Read()
		if err != nil {
			return nil, err
		}
		now := time.Now()
		m.stats.received.add(frame)
		ack, isDiff := readHeader(frame)
		m.acknowledge(ack, now)
		if !isDiff {
			return frame, nil
		}
	}
}

func (m *meter) acknowledge(ack uint64, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; len(m.waiting) > 0 && m.waiting[0].seq <= ack; m.waiting = m.waiting[1:] {
		m.stats.observe(inputStage, now.Sub(m.waiting[0].at))
	}
}

// readHeader gives the ack of a baseline or diff, and 0 for another frame. A
// malformed one is no diff, and so reaches the client, which reports it.
func readHeader(frame []byte) (ack uint64, isDiff bool) {
	r := wire.NewReader(frame)
	tag := r.Byte()
	switch tag {
	case wire.BaselineTag:
		_, _, _ = r.Text(), r.Uint(), r.Uint() // epoch, revision, tick
	case wire.DiffTag:
		_, _, _ = r.Uint(), r.Uint(), r.Uint() // revision, gap, tick
	default:
		var header struct {
			Type string `json:"t"`
			Ack  uint64 `json:"ack"`
		}
		err := json.Unmarshal(frame, &header)
		return header.Ack, err == nil && header.Type == wire.DiffFrame
	}
	ack = r.Uint()
	return ack, r.Err() == nil && tag == wire.DiffTag
}
