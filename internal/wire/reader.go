package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf8"
)

var (
	errTruncated = errors.New("the frame ends too soon")
	errVarint    = errors.New("a number has more than 64 bits")
	errNotUTF8   = errors.New("text is not valid UTF-8")
	errNotFinite = errors.New("a number is NaN or infinite")
)

// A Reader takes the binary encoding's values from a frame. After its first
// error it is empty and yields zeros, so a caller checks Err once.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads from data, which the results of Take, Bytes and Text alias.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err is the first failure.
func (r *Reader) Err() error { return r.err }

// Len is the number of unread bytes.
func (r *Reader) Len() int { return len(r.rest) }

// Fail stops the reader with err, unless it has failed already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// Take returns the next n bytes, or nil if there are fewer.
func (r *Reader) Take(n int) []byte {
	if n > len(r.rest) {
		r.Fail(errTruncated)
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Uint reads a varint.
func (r *Reader) Uint() uint64 {
	value, size := binary.Uvarint(r.rest)
	switch {
	case size == 0:
		r.Fail(errTruncated)
	case size < 0:
		r.Fail(errVarint)
	default:
		r.rest = r.rest[size:]
	}
	return value
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads the number of items to come, each of at least one byte.
func (r *Reader) Count() int {
	count := r.Uint()
	if count > uint64(len(r.rest)) {
		r.Fail(errTruncated)
		return 0
	}
	return int(count)
}

// Bytes reads a length and that many bytes.
func (r *Reader) Bytes() []byte { return r.Take(r.Count()) }

// Text is Bytes for what must be UTF-8.
func (r *Reader) Text() []byte {
	text := r.Bytes()
	if !utf8.Valid(text) {
		r.Fail(errNotUTF8)
		return nil
	}
	return text
}

// F32 reads a finite 32-bit float.
func (r *Reader) F32() float64 {
	if b := r.Take(4); b != nil {
		return r.finite(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	}
	return 0
}

// F64 reads a finite 64-bit float.
func (r *Reader) F64() float64 {
	if b := r.Take(8); b != nil {
		return r.finite(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	}
	return 0
}

func (r *Reader) finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		r.Fail(errNotFinite)
		return 0
	}
	return f
}
