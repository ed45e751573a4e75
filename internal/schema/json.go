package schema

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"
)

// View selects the fields that JSON shows.
type View uint8

// The views.
const (
	// Whole is every field, exact.
	Whole View = iota
	// Sent leaves out private fields and rounds quantised ones.
	Sent
	// Stored leaves out transient fields.
	Stored
)

// AppendJSON appends a packed row as a JSON object.
func (s Schema) AppendJSON(dst, row []byte, view View) []byte {
	dst, _ = appendObject(dst, s, row, view)
	return dst
}

func appendObject(dst []byte, fields []Field, data []byte, view View) (out, rest []byte) {
	dst = append(dst, '{')
	for i := range fields {
		f := &fields[i]
		if view == Sent && f.Private || view == Stored && f.Transient {
			data = data[f.Size(data):]
			continue
		}
		dst = append(AppendQuoted(dst, f.Name), ':')
		if view == Sent && f.Scale != 0 {
			dst, data = appendFloat(dst, float64(f.Quantum(data))/f.Scale, 64), data[f.Size(data):]
		} else {
			dst, data = f.appendJSON(dst, data)
		}
		dst = append(dst, ',')
	}
	return CloseJSON(dst, '}'), data
}

// CloseJSON ends an object or array whose members each end in a comma.
func CloseJSON(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}

func (t *Type) appendJSON(dst, data []byte) (out, rest []byte) {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, data[0] == 1), data[1:]
	case Int:
		v, n := binary.Varint(data)
		return strconv.AppendInt(dst, v, 10), data[n:]
	case Uint:
		v, n := binary.Uvarint(data)
		return strconv.AppendUint(dst, v, 10), data[n:]
	case F32:
		return appendFloat(dst, t.number(data), 32), data[4:]
	case F64:
		return appendFloat(dst, t.number(data), 64), data[8:]
	case Text:
		text, rest := cutText(data)
		return AppendQuoted(dst, text), rest
	case Bytes:
		raw, rest := cutText(data)
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"'), rest
	case JSON:
		raw, rest := cutText(data)
		return append(dst, raw...), rest
	case Optional:
		if data[0] == 0 {
			return append(dst, "null"...), data[1:]
		}
		return t.Of.appendJSON(dst, data[1:])
	case Struct:
		return appendObject(dst, t.Fields, data, Whole)
	default:
		return t.appendElements(dst, data)
	}
}

func (t *Type) appendElements(dst, data []byte) (out, rest []byte) {
	brackets := "[]"
	if t.Kind == Map {
		brackets = "{}"
	}
	count, n := binary.Uvarint(data)
	dst, data = append(dst, brackets[0]), data[n:]
	for range count {
		if t.Kind == Map {
			var key []byte
			key, data = cutText(data)
			dst = append(AppendQuoted(dst, key), ':')
		}
		dst, data = t.Of.appendJSON(dst, data)
		dst = append(dst, ',')
	}
	return CloseJSON(dst, brackets[1]), data
}

func appendFloat(dst []byte, v float64, bits int) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1<<53) {
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bits)
}

// AppendQuoted appends valid UTF-8 as a JSON string. It allocates only for
// text that needs escapes.
func AppendQuoted[T string | []byte](dst []byte, text T) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(string(text)) // a string always encodes
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

func appendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func appendF32(dst []byte, v float32) []byte {
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(v))
}

func appendF64(dst []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
}
