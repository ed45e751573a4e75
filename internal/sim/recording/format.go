// Package recording writes a world's journal to a file, and plays it again.
// docs/replay.md describes the format.
package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/gameserver/gameserver/internal/sim/engine"
)

const (
	magic   = "gameserver recording\n"
	version = 1
	// frameBytes holds a record's length, the checksum of that, and the record's checksum.
	frameBytes = 12
	// MaxBytes is the largest size limit, and so bounds a record too.
	MaxBytes = 1 << 30
)

// A record has one of its fields.
type record struct {
	Turn *engine.Turn `cbor:"1,keyasint,omitempty"`
	// End is why the recording ended.
	End string `cbor:"2,keyasint,omitempty"`
}

func preamble() []byte { return binary.BigEndian.AppendUint16([]byte(magic), version) }

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func appendRecord(dst []byte, r record) ([]byte, error) {
	payload, err := cbor.Marshal(r)
	if err != nil {
		return dst, err
	}
	return appendFrame(dst, payload), nil
}

func appendFrame(dst, payload []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(payload)))
	dst = binary.BigEndian.AppendUint32(dst, checksum(dst[len(dst)-4:]))
	dst = binary.BigEndian.AppendUint32(dst, checksum(payload))
	return append(dst, payload...)
}

// errDamaged means that a recording's bytes are not those that were written.
var errDamaged = errors.New("the recording is damaged")

// Reader reads a recording's turns in order.
type Reader struct {
	// Start is the world at the beginning of the recording.
	Start *engine.Start

	in      *bufio.Reader
	decoder cbor.DecMode
	offset  int64
	payload bytes.Buffer
	first   *engine.Turn
	end     string
}

// NewReader reads as far as the first turn.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReader(in)}
	err := r.readPreamble()
	if err == nil {
		r.decoder, err = cbor.DecOptions{MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	}
	if err == nil {
		r.first, err = r.next()
	}
	switch {
	case err != nil:
		return nil, err
	case r.first == nil && r.end != "":
		return nil, fmt.Errorf("the recording ended before its first step: %q", r.end)
	case r.first == nil:
		return nil, errors.New("the recording is cut short before its first step")
	case r.first.Start == nil:
		return nil, fmt.Errorf("%w: it does not begin with a world", errDamaged)
	}
	r.Start = r.first.Start
	return r, nil
}

func (r *Reader) readPreamble() error {
	head := preamble()
	whole, err := r.fill(head)
	switch {
	case err != nil:
		return err
	case !whole || !bytes.HasPrefix(head, []byte(magic)):
		return errors.New("it is not a gameserver recording")
	}
	if format := binary.BigEndian.Uint16(head[len(magic):]); format > version {
		return fmt.Errorf("it is in format %d, and this program reads up to format %d: use a newer one", format, version)
	}
	r.offset = int64(len(head))
	return nil
}

// fill reports whether the file had enough bytes left.
func (r *Reader) fill(buffer []byte) (bool, error) {
	_, err := io.ReadFull(r.in, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return false, nil
	}
	return err == nil, err
}

// next gives nil after the last turn. If end is then empty, the file was cut short.
func (r *Reader) next() (*engine.Turn, error) {
	if first := r.first; first != nil {
		r.first = nil
		return first, nil
	}
	var frame [frameBytes]byte
	// A machine that loses power can leave zeros where its last writes were to go.
	if whole, err := r.fill(frame[:]); !whole || frame == [frameBytes]byte{} && r.onlyZerosLeft() {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(frame[:]))
	if checksum(frame[:4]) != binary.BigEndian.Uint32(frame[4:]) || size > MaxBytes {
		return nil, r.damaged("a record's length is wrong")
	}
	r.payload.Reset()
	if _, err := io.CopyN(&r.payload, r.in, size); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if checksum(r.payload.Bytes()) != binary.BigEndian.Uint32(frame[8:]) {
		return nil, r.damaged("a record fails its checksum")
	}
	var decoded record
	if err := r.decoder.Unmarshal(r.payload.Bytes(), &decoded); err != nil {
		return nil, r.damaged(err.Error())
	}
	if (decoded.Turn == nil) == (decoded.End == "") {
		return nil, r.damaged("a record is neither a step nor the end")
	}
	r.offset, r.end = r.offset+frameBytes+size, decoded.End
	return decoded.Turn, nil
}

func (r *Reader) onlyZerosLeft() bool {
	for {
		if b, err := r.in.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF)
		}
	}
}

func (r *Reader) damaged(cause string) error {
	return fmt.Errorf("%w at byte %d: %s", errDamaged, r.offset, cause)
}
