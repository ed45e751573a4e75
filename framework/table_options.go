package framework

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gameserver/gameserver/internal/exactjson"
	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// TableOption is an [Audience], a [Persistence], a [Precision], a [StoredAs]
// or a [Migration].
type TableOption interface {
	applyToTable(*tableSpec) error
}

type tableSpec struct {
	step.Table
	world *guest.World
}

// Audience is which players are sent a table's rows.
type Audience string

const (
	// Everyone is sent every row.
	Everyone Audience = "everyone"
	// Shown rows go to their owners and to those whom a [Visibility] shows
	// them. If no plugin of the kind controls the table they go to everyone,
	// so secrets belong in an OwnerOnly table.
	Shown Audience = "shown"
	// OwnerOnly rows go to their owners, and to those named by [Table.Grant].
	OwnerOnly Audience = "owner"
	// Nobody is sent the table, or told that it exists.
	Nobody Audience = "nobody"
)

func (a Audience) applyToTable(t *tableSpec) error {
	if t.Audience != "" {
		return errors.New("it has two audiences")
	}
	t.Audience = step.Audience(a)
	return nil
}

// Persistence is where a table is saved.
type Persistence string

const (
	// Saved rows are saved with the world.
	Saved Persistence = "world"
	// Profile rows are saved with their owner, and follow them into every
	// world of the profile group. A row has one owner for good, who is a member
	// when it is written, and its key contains their id: user + "/sword".
	Profile Persistence = "profile"
)

func (p Persistence) applyToTable(t *tableSpec) error {
	if t.Keep != "" {
		return errors.New("it is saved in two places")
	}
	t.Keep = step.Keep(p)
	return nil
}

// StoredAs keeps the rows of a table, timer or job that was renamed: they are read from, and
// written to, the store under the old name. That is "plugin.table", or just
// "table" if the plugin has kept its name.
type StoredAs string

func (name StoredAs) applyToTable(t *tableSpec) error {
	t.StoredAs = t.world.Qualify(string(name))
	return nil
}

type precision struct {
	unit   float64
	fields []string
}

// Precision sends the named float fields rounded to a multiple of unit, as
// small differences. The server's values stay exact, and no error builds up.
// A unit of 0 sends them exactly.
func Precision(unit float64, fields ...string) TableOption { return precision{unit, fields} }

func (p precision) applyToTable(t *tableSpec) error {
	t.Schema = slices.Clone(t.Schema)
	for _, name := range p.fields {
		i := slices.IndexFunc(t.Schema, func(f schema.Field) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("a precision names the field %q, which it lacks", name)
		}
		if p.unit != 0 {
			t.Schema[i].Scale = 1 / p.unit
		}
	}
	return nil
}

// Migration upgrades what was saved by an earlier version. See [Migrate].
type Migration struct {
	from    int
	upgrade func(json.RawMessage) (json.RawMessage, error)
}

// Migrate upgrades a row or snapshot from one version to the next. Versions
// start at 1, and the current one is one above the last migration's: a row
// saved at 1 goes through Migrate(1, ...) and then Migrate(2, ...).
//
// Adding or removing a field needs no migration: stored fields that a program
// lacks are kept, until a migration leaves them out of its result. An error stops the world or
// profile from loading, and leaves what is stored as it was. The function runs
// outside any world, perhaps concurrently.
func Migrate[Old, New any](from int, upgrade func(old Old) (New, error)) Migration {
	return Migration{from, func(stored json.RawMessage) (json.RawMessage, error) {
		var old Old
		if err := exactjson.Unmarshal(stored, &old); err != nil {
			return nil, err
		}
		if guest.SharesNoField(stored, reflect.TypeFor[Old]()) {
			return nil, fmt.Errorf("%T has none of the fields that were stored, so all would be lost", old)
		}
		upgraded, err := upgrade(old)
		if err != nil {
			return nil, err
		}
		return json.Marshal(upgraded)
	}}
}

func (m Migration) applyToTable(t *tableSpec) error {
	key := guest.TableVersion{Table: t.Name, Version: m.from}
	if m.from < 1 || t.world.Migrations[key] != nil {
		return fmt.Errorf("the migration from version %d is given twice, or is below 1", m.from)
	}
	t.world.Migrations[key] = m.upgrade
	t.Version = max(t.Version, m.from+1)
	return nil
}
