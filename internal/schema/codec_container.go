package schema

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

func compileContainer(t reflect.Type, depth int) (coder, error) {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !encodesItself(t.Elem()) {
		return bytesCoder(), nil
	}
	element, err := compile(t.Elem(), depth)
	if err != nil {
		return coder{}, err
	}
	switch t.Kind() {
	case reflect.Pointer:
		return pointerCoder(t, element), nil
	case reflect.Map:
		if t.Key().Kind() != reflect.String {
			return coder{}, fmt.Errorf("a map's keys must be strings, not %s", t.Key())
		}
		return mapCoder(t, element), nil
	default:
		return listCoder(t, element), nil
	}
}

func pointerCoder(t reflect.Type, element coder) coder {
	return coder{
		typ:    Type{Kind: Optional, Of: &element.typ},
		shared: true,
		pack: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			target := *(*unsafe.Pointer)(p)
			if target == nil {
				return append(dst, 0), nil
			}
			return element.pack(append(dst, 1), target)
		},
		unpack: func(data []byte, p unsafe.Pointer) []byte {
			if data[0] == 0 {
				return data[1:]
			}
			target := reflect.New(t.Elem()).UnsafePointer()
			*(*unsafe.Pointer)(p) = target
			return element.unpack(data[1:], target)
		},
	}
}

// listCoder handles slices and arrays.
func listCoder(t reflect.Type, element coder) coder {
	stride, isSlice := int(t.Elem().Size()), t.Kind() == reflect.Slice
	elements := func(p unsafe.Pointer) (first unsafe.Pointer, count int) {
		if !isSlice {
			return p, t.Len()
		}
		slice := *(*[]struct{})(p) // every slice has the same header
		return unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
	}
	typ := Type{Kind: List, Of: &element.typ}
	if !isSlice {
		typ.Max = t.Len()
	}
	return coder{
		typ:    typ,
		shared: isSlice || element.shared,
		pack: func(dst []byte, p unsafe.Pointer) (_ []byte, err error) {
			first, count := elements(p)
			dst = binary.AppendUvarint(dst, uint64(count))
			for i := 0; i < count && err == nil; i++ {
				dst, err = element.pack(dst, unsafe.Add(first, i*stride))
			}
			return dst, err
		},
		unpack: func(data []byte, p unsafe.Pointer) []byte {
			packed, n := binary.Uvarint(data)
			count := int(packed)
			if isSlice && count > 0 {
				reflect.NewAt(t, p).Elem().Set(reflect.MakeSlice(t, count, count))
			}
			first, room := elements(p)
			if count > room {
				panic(fmt.Errorf("a row holds %d elements for a %s", count, t))
			}
			if count < room {
				reflect.NewAt(t, p).Elem().SetZero()
			}
			data = data[n:]
			for i := range count {
				data = element.unpack(data, unsafe.Add(first, i*stride))
			}
			return data
		},
	}
}

// mapCoder is the one coder that needs reflection for each row: Go gives no
// other way into a map. An unpacked map is never nil, so it can be written to.
func mapCoder(t reflect.Type, element coder) coder {
	return coder{
		typ:    Type{Kind: Map, Of: &element.typ},
		shared: true,
		pack: func(dst []byte, p unsafe.Pointer) (_ []byte, err error) {
			m, value := reflect.NewAt(t, p).Elem(), reflect.New(t.Elem())
			keys := m.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
			dst = binary.AppendUvarint(dst, uint64(len(keys)))
			for i := 0; i < len(keys) && err == nil; i++ {
				value.Elem().Set(m.MapIndex(keys[i]))
				dst, err = element.pack(AppendText(dst, validText(keys[i].String())), value.UnsafePointer())
			}
			return dst, err
		},
		unpack: func(data []byte, p unsafe.Pointer) []byte {
			count, n := binary.Uvarint(data)
			m := reflect.MakeMapWithSize(t, int(count))
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem())
			data = data[n:]
			for range count {
				text, rest := cutText(data)
				key.SetString(string(text))
				value.Elem().SetZero()
				data = element.unpack(rest, value.UnsafePointer())
				m.SetMapIndex(key, value.Elem())
			}
			reflect.NewAt(t, p).Elem().Set(m)
			return data
		},
	}
}
