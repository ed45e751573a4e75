package schema

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
)

// Size is the length of the packed value at the start of data.
func (t *Type) Size(data []byte) int {
	switch t.Kind {
	case Bool:
		return 1
	case F32:
		return 4
	case F64:
		return 8
	case Int, Uint:
		_, n := binary.Uvarint(data)
		return n
	case Text, Bytes, JSON:
		length, n := binary.Uvarint(data)
		return n + int(length)
	case Optional:
		if data[0] == 0 {
			return 1
		}
		return 1 + t.Of.Size(data[1:])
	case List, Map:
		count, n := binary.Uvarint(data)
		for range count {
			if t.Kind == Map {
				length, prefix := binary.Uvarint(data[n:])
				n += prefix + int(length)
			}
			n += t.Of.Size(data[n:])
		}
		return n
	default:
		n := 0
		for i := range t.Fields {
			n += t.Fields[i].Size(data[n:])
		}
		return n
	}
}

// AppendText appends a length and then the bytes of text.
func AppendText[T string | []byte | json.RawMessage](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutText(data []byte) (text, rest []byte) {
	length, n := binary.Uvarint(data)
	return data[n : n+int(length)], data[n+int(length):]
}

// number reads a packed value of any numeric kind.
func (t *Type) number(data []byte) float64 {
	switch t.Kind {
	case F32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
	case F64:
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	case Int:
		v, _ := binary.Varint(data)
		return float64(v)
	default:
		v, _ := binary.Uvarint(data)
		return float64(v)
	}
}

// maxQuantum keeps the difference of two quantised values exact in JavaScript.
const maxQuantum = 1 << 51

// Quantum is the integer that stands on the wire for a field with a Scale.
func (f *Field) Quantum(data []byte) int64 {
	return int64(max(-maxQuantum, min(maxQuantum, math.Round(f.number(data)*f.Scale))))
}

var (
	errTruncated = errors.New("the value is cut short")
	errNotFinite = errors.New("the number is NaN or infinite")
	errTooLarge  = fmt.Errorf("the row is over %d MiB", MaxRowBytes>>20)
)

func finite(v float64) bool { return v-v == 0 }

// Check reports whether data is a well-formed packed row.
func (s Schema) Check(data []byte) error {
	if len(data) > MaxRowBytes {
		return errTooLarge
	}
	rest, err := checkFields(s, data)
	if err == nil && len(rest) > 0 {
		return fmt.Errorf("%d bytes follow the last field", len(rest))
	}
	return err
}

func checkFields(fields []Field, data []byte) (rest []byte, err error) {
	for i := range fields {
		if data, err = fields[i].check(data); err != nil {
			return nil, fmt.Errorf("field %s: %w", fields[i].Name, err)
		}
	}
	return data, nil
}

func (t *Type) check(data []byte) (rest []byte, err error) {
	switch t.Kind {
	case Struct:
		return checkFields(t.Fields, data)
	case F32, F64:
		size := t.Size(data)
		if len(data) < size {
			return nil, errTruncated
		}
		if !finite(t.number(data)) {
			return nil, errNotFinite
		}
		return data[size:], nil
	case Bool, Optional:
		if len(data) == 0 || data[0] > 1 {
			return nil, errors.New("expected a byte of 0 or 1")
		}
		if t.Kind == Optional && data[0] == 1 {
			return t.Of.check(data[1:])
		}
		return data[1:], nil
	}
	head, n := binary.Uvarint(data)
	if n <= 0 {
		return nil, errTruncated
	}
	data = data[n:]
	if t.Kind == Int || t.Kind == Uint {
		// A zigzag value needs the same number of bits as its integer.
		if t.Bits > 0 && head>>t.Bits != 0 {
			return nil, fmt.Errorf("the number does not fit %d bits", t.Bits)
		}
		return data, nil
	}
	if head > uint64(len(data)) {
		return nil, errTruncated
	}
	if t.Kind == List || t.Kind == Map {
		return t.checkElements(data, head)
	}
	if t.Kind != Bytes && !utf8.Valid(data[:head]) || t.Kind == JSON && !json.Valid(data[:head]) {
		return nil, fmt.Errorf("the value is not valid %s", t.Kind)
	}
	return data[head:], nil
}

func (t *Type) checkElements(data []byte, count uint64) (rest []byte, err error) {
	if t.Max > 0 && count > uint64(t.Max) {
		return nil, fmt.Errorf("%d elements do not fit an array of %d", count, t.Max)
	}
	key := Type{Kind: Text}
	for ; count > 0 && err == nil; count-- {
		if t.Kind == Map {
			data, err = key.check(data)
		}
		if err == nil {
			data, err = t.Of.check(data)
		}
	}
	return data, err
}
