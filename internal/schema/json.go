package schema

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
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
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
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

// FromJSON packs a JSON object. Fields that it lacks are zero and fields that
// the schema lacks are dropped, so adding or removing one needs no migration.
func (s Schema) FromJSON(object []byte) ([]byte, error) {
	row, err := (&Type{Kind: Struct, Fields: s}).packJSON(nil, object)
	if err != nil {
		return nil, err
	}
	return row, s.Check(row)
}

// packJSON packs one JSON value. Nothing, or null, is the zero value.
func (t *Type) packJSON(dst []byte, raw json.RawMessage) ([]byte, error) {
	if len(raw) == 0 {
		raw = json.RawMessage("null")
	}
	switch t.Kind {
	case Bool:
		return packScalar(t, dst, raw, appendBool)
	case Int:
		return packScalar(t, dst, raw, binary.AppendVarint)
	case Uint:
		return packScalar(t, dst, raw, binary.AppendUvarint)
	case F32:
		return packScalar(t, dst, raw, appendF32)
	case F64:
		return packScalar(t, dst, raw, appendF64)
	case Text:
		return packScalar(t, dst, raw, AppendText[string])
	case Bytes:
		return packScalar(t, dst, raw, AppendText[[]byte])
	case JSON:
		var compact bytes.Buffer
		err := json.Compact(&compact, raw)
		return AppendText(dst, compact.Bytes()), err
	case Optional:
		if string(raw) == "null" {
			return append(dst, 0), nil
		}
		return t.Of.packJSON(append(dst, 1), raw)
	case List:
		return t.packJSONList(dst, raw)
	default:
		return t.packJSONObject(dst, raw)
	}
}

func packScalar[V any](t *Type, dst, raw []byte, pack func([]byte, V) []byte) ([]byte, error) {
	var v V
	if err := t.decode(raw, &v); err != nil {
		return nil, err
	}
	return pack(dst, v), nil
}

func (t *Type) decode(raw []byte, into any) error {
	err := json.Unmarshal(raw, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("expected %s, found %s", t.Kind, mismatch.Value)
	}
	return err
}

func (t *Type) packJSONList(dst, raw []byte) ([]byte, error) {
	var elements []json.RawMessage
	err := t.decode(raw, &elements)
	dst = binary.AppendUvarint(dst, uint64(len(elements)))
	for i := 0; i < len(elements) && err == nil; i++ {
		dst, err = t.Of.packJSON(dst, elements[i])
	}
	return dst, err
}

func (t *Type) packJSONObject(dst, raw []byte) ([]byte, error) {
	var members map[string]json.RawMessage
	err := t.decode(raw, &members)
	if err != nil {
		return nil, err
	}
	if t.Kind == Struct {
		for _, f := range t.Fields {
			if dst, err = f.packJSON(dst, t.memberNamed(members, f.Name)); err != nil {
				return nil, fmt.Errorf("field %s: %w", f.Name, err)
			}
		}
		return dst, nil
	}
	dst = binary.AppendUvarint(dst, uint64(len(members)))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if dst, err = t.Of.packJSON(AppendText(dst, key), members[key]); err != nil {
			return nil, fmt.Errorf("key %q: %w", key, err)
		}
	}
	return dst, nil
}

// memberNamed finds a struct field's value. Failing an exact match it ignores
// letter case, so that giving the field Coins the tag json:"coins" loses nothing.
func (t *Type) memberNamed(members map[string]json.RawMessage, name string) json.RawMessage {
	if raw, ok := members[name]; ok {
		return raw
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if strings.EqualFold(key, name) && !slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Name == key }) {
			return members[key]
		}
	}
	return nil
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
