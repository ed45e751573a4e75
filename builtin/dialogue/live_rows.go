package dialogue

import (
	"strings"

	"github.com/gameserver/gameserver/framework"
)

// column is what one reader reads. A table without a field is read for its keys.
type column struct {
	table, field, kind string
	isMap              bool
}

// readers lets properties share a reader, as the items of an inventory do.
type readers struct {
	world    *framework.World
	declared map[column]any
}

// source is nil for an unknown type. With no row a gate must stay shut, so the
// value is then zero and not the story's default, where the type has a zero.
func (r readers) source(p liveConfig) func(user string) any {
	switch {
	case p.Field == "":
		rows := declareOnce(r, p, func() *framework.Reader[struct{}] { return framework.Read[struct{}](r.world, p.Table) })
		return func(user string) any {
			_, exists := rowOf(rows, p, user)
			return exists
		}
	case p.Type == "boolean":
		return fieldSource[bool](r, p)
	case p.Type == "number":
		return fieldSource[float64](r, p)
	case p.Type == "string":
		return fieldSource[string](r, p)
	case p.Type == "flags":
		return fieldSource[[]string](r, p)
	case p.Type == "enum" || p.Type == "quality":
		read := fieldSource[string](r, p)
		return func(user string) any {
			if name := read(user); name != "" {
				return name
			}
			return nil
		}
	}
	return nil
}

func fieldSource[V any](r readers, p liveConfig) func(user string) any {
	if p.Entry == "" {
		read := readField[V](r, p)
		return func(user string) any { return read(user) }
	}
	read := readField[map[string]V](r, p)
	return func(user string) any { return read(user)[p.Entry] }
}

func readField[V any](r readers, p liveConfig) func(user string) V {
	rows := declareOnce(r, p, func() *framework.Reader[framework.Field[V]] { return framework.ReadField[V](r.world, p.Table, p.Field) })
	return func(user string) V {
		row, _ := rowOf(rows, p, user)
		return row.Value
	}
}

func declareOnce[T any](r readers, p liveConfig, declare func() *framework.Reader[T]) *framework.Reader[T] {
	key := column{p.Table, p.Field, p.Type, p.Entry != ""}
	rows, ok := r.declared[key].(*framework.Reader[T])
	if !ok {
		rows = declare()
		r.declared[key] = rows
	}
	return rows
}

// rowOf does not find a row that somebody else owns, whatever a user's id makes of the key.
func rowOf[T any](rows *framework.Reader[T], p liveConfig, user string) (row T, exists bool) {
	key := strings.ReplaceAll(p.Key, userSlot, user)
	if owner := rows.Owner(key); owner != "" && owner != user {
		return row, false
	}
	return rows.Get(key)
}
