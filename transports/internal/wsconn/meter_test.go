package wsconn

import (
	"encoding/binary"
	"slices"
	"testing"

	"golang.org/x/time/rate"
)

// FuzzMeter builds a frame from each three bytes of its input, and wants the
// same count of hidden ones wherever the stream is cut.
func FuzzMeter(f *testing.F) {
	f.Add([]byte{0x89, 0, 1, 0x00, 1, 1, 0x00, 32, 0, 0x81, 200, 3, 0x8a, 3, 2, 0x80, 31, 1, 0x88, 0, 1}, uint8(0))
	f.Add([]byte{0x01, 4, 1, 0x89, 0, 1, 0x80, 40, 3}, uint8(200))
	f.Fuzz(func(t *testing.T, recipe []byte, cut uint8) {
		var stream []byte
		hidden := 0
		for r := range slices.Chunk(recipe[:min(len(recipe)/3, 100)*3], 3) {
			length, mask := int(r[1])*32, r[2]&1<<7
			switch {
			case r[2]&2 != 0:
				stream = binary.BigEndian.AppendUint64(append(stream, r[0], mask|127), uint64(length))
			case length > 125:
				stream = binary.BigEndian.AppendUint16(append(stream, r[0], mask|126), uint16(length))
			default:
				stream = append(stream, r[0], mask|byte(length))
			}
			// The mask and payload look like pings, to catch a meter that loses its place.
			stream = append(stream, slices.Repeat([]byte{0x89, 0}, length/2+2*int(r[2]&1))...)
			if opcode := r[0] & 15; opcode > 8 || opcode == 0 && length < 1024 {
				hidden++
			}
		}
		passes := func(allowance int) bool {
			m := meter{allowance: rate.NewLimiter(0, allowance)}
			return !slices.ContainsFunc(slices.Collect(slices.Chunk(stream, int(cut)+1)), func(p []byte) bool { return !m.allow(p) })
		}
		if !passes(hidden) || hidden > 0 && passes(hidden-1) {
			t.Errorf("the meter did not count %d frames", hidden)
		}
	})
}
