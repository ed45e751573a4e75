package replica

import (
	"bytes"
	"encoding/binary"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/wire"
)

func head(row *Row, op uint64) uint64 { return uint64(row.id)<<2 | op }

func (t *Table) appendMask(dst []byte, mask uint64) []byte {
	return binary.LittleEndian.AppendUint64(dst, mask)[:len(dst)+t.maskBytes]
}

func (t *Table) appendSectionStart(dst []byte) []byte {
	return t.appendMask(binary.AppendUvarint(dst, uint64(t.index)), t.usual)
}

// appendWhole appends a row as a binary entry, or a JSON member and a comma.
func (t *Table) appendWhole(dst []byte, row *Row, encoding Encoding) []byte {
	if encoding == JSON {
		dst = append(schema.AppendQuoted(dst, row.Key), ':')
		return append(t.Schema.AppendJSON(dst, row.Data, schema.Sent), ',')
	}
	dst = schema.AppendText(binary.AppendUvarint(dst, head(row, wire.OpWhole)), row.Key)
	data := row.Data
	for i := range t.Schema {
		f := &t.Schema[i]
		size := f.Size(data)
		switch {
		case f.Private:
		case f.Scale != 0:
			dst = binary.AppendVarint(dst, f.Quantum(data))
		default:
			dst = append(dst, data[:size]...)
		}
		data = data[size:]
	}
	return dst
}

type whole struct {
	row     *Row
	encoded [encodings][]byte
}

// encodeWhole encodes a row once, however many viewers it reaches in this commit.
func (t *Table) encodeWhole(row *Row) *[encodings][]byte {
	set := t.set
	if row.whole == 0 {
		w := whole{row: row}
		for encoding := range encodings {
			if start := len(set.arena); set.everyone.feeds[encoding] > 0 {
				set.arena = t.appendWhole(set.arena, row, encoding)
				w.encoded[encoding] = set.arena[start:]
			}
		}
		set.wholes = append(set.wholes, w)
		row.whole = int32(len(set.wholes))
	}
	return &set.wholes[row.whole-1].encoded
}

// encodeChange fills [Set.change], and reports whether a client would see any.
func (t *Table) encodeChange(row *Row, vote *majority) bool {
	set := t.set
	var mask uint64
	if mask, set.frame = t.appendChangedFields(set.frame[:0], row); mask == 0 {
		return false
	}
	vote.count(mask)
	entry := set.change[Binary][:0]
	if mask == t.usual {
		entry = binary.AppendUvarint(entry, head(row, wire.OpUsual))
	} else {
		entry = t.appendMask(binary.AppendUvarint(entry, head(row, wire.OpMasked)), mask)
	}
	set.change[Binary] = append(entry, set.frame...)
	if set.everyone.feeds[JSON] > 0 {
		set.change[JSON] = t.appendWhole(set.change[JSON][:0], row, JSON)
	}
	return true
}

func (t *Table) appendChangedFields(dst []byte, row *Row) (mask uint64, _ []byte) {
	before, now, bit := row.before, row.Data, uint64(1)
	for i := range t.Schema {
		f := &t.Schema[i]
		was, is := before[:f.Size(before)], now[:f.Size(now)]
		before, now = before[len(was):], now[len(is):]
		switch {
		case f.Private:
			continue
		case bytes.Equal(was, is):
		case f.Scale == 0:
			mask, dst = mask|bit, append(dst, is...)
		default:
			if delta := f.Quantum(is) - f.Quantum(was); delta != 0 {
				mask, dst = mask|bit, binary.AppendVarint(dst, delta)
			}
		}
		bit <<= 1
	}
	return mask, dst
}
