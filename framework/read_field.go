package framework

import "github.com/gameserver/gameserver/internal/sim/guest"

// Field is a row as [ReadField] gives it.
type Field[V any] struct{ Value V }

// ReadField is [Read] for one field whose name is not known until Setup runs,
// as when the config gives it.
func ReadField[V any](w *World, table, field string) *Reader[Field[V]] {
	codec, err := guest.CodecOf[Field[V]](w.guest())
	if err != nil {
		w.guest().Mistake("reading %s: %w", table, err)
		return &Reader[Field[V]]{rows[Field[V]]{&guest.Table[Field[V]]{}}}
	}
	return &Reader[Field[V]]{rows[Field[V]]{guest.NewReader(w.guest(), table, codec.Renamed(0, field))}}
}
