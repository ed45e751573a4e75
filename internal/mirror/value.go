package mirror

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"github.com/gameserver/gameserver/internal/wire"
)

// value reads one binary value and writes it as JSON.
func (d *decoder) value(f *field) {
	switch f.Type {
	case "bool":
		d.out = strconv.AppendBool(d.out, d.flag())
	case "int":
		d.out = strconv.AppendInt(d.out, d.Int(), 10)
	case "uint":
		d.out = strconv.AppendUint(d.out, d.Uint(), 10)
	case "f32":
		d.float(d.F32(), 32)
	case "f64":
		d.float(d.F64(), 64)
	case "text":
		d.out = wire.AppendString(d.out, string(d.Text()))
	case "bytes":
		d.out = append(base64.StdEncoding.AppendEncode(append(d.out, '"'), d.Bytes()), '"')
	case "json":
		text := d.Text()
		if !json.Valid(text) {
			d.Fail(errors.New("a json field does not hold JSON"))
		}
		d.out = append(d.out, text...)
	case "optional":
		if d.flag() {
			d.value(f.Of)
		} else {
			d.out = append(d.out, "null"...)
		}
	case "list":
		d.list(f.Of)
	case "map":
		d.entries(f.Of)
	case "struct":
		d.members(f.Fields)
	}
}

func (d *decoder) list(of *field) {
	d.out = append(d.out, '[')
	for i, count := uint64(0), d.Uint(); i < count && d.sound(); i++ {
		d.comma(i > 0)
		d.value(of)
	}
	d.out = append(d.out, ']')
}

func (d *decoder) entries(of *field) {
	d.out = append(d.out, '{')
	for i, count := 0, d.Count(); i < count && d.sound(); i++ {
		d.comma(i > 0)
		d.out = append(wire.AppendString(d.out, string(d.Text())), ':')
		d.value(of)
	}
	d.out = append(d.out, '}')
}

func (d *decoder) members(fields []field) {
	d.out = append(d.out, '{')
	for i := 0; i < len(fields) && d.sound(); i++ {
		d.comma(i > 0)
		d.out = append(d.out, fields[i].label...)
		d.value(&fields[i])
	}
	d.out = append(d.out, '}')
}

func (d *decoder) comma(needed bool) {
	if needed {
		d.out = append(d.out, ',')
	}
}

func (d *decoder) flag() bool {
	b := d.Byte()
	if b > 1 {
		d.Fail(errors.New("a flag is neither 0 nor 1"))
	}
	return b == 1
}

// float writes the shortest digits that give f back at its own precision. From
// 2^53 it has an exponent, so that no reader takes it for a 64-bit integer.
func (d *decoder) float(f float64, bits int) {
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1<<53) {
		format = 'e'
	}
	d.out = strconv.AppendFloat(d.out, f, format, -1, bits)
}
