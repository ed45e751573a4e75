package runner

import (
	"slices"
	"testing"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
)

func TestOnlySavedFieldsWithNoMigrationCountAsDropped(t *testing.T) {
	rich := schema.Schema{{Name: "Coins"}, {Name: "gems"}, {Name: "streak", Transient: true}}
	poor := schema.Schema{{Name: "coins"}}
	old := &step.Declaration{Tables: []step.Table{
		{Name: "p.saved", Keep: step.WithProfile, Version: 1, Schema: rich},
		{Name: "p.migrated", Keep: step.WithWorld, Version: 1, Schema: rich},
		{Name: "p.unsaved", Version: 1, Schema: rich},
	}}
	next := &step.Declaration{Tables: []step.Table{
		{Name: "p.unsaved", Version: 1, Schema: poor},
		{Name: "p.migrated", Keep: step.WithWorld, Version: 2, Schema: poor},
		{Name: "p.saved", Keep: step.WithProfile, Version: 1, Schema: poor},
	}}
	if got := droppedFields(old, next); !slices.Equal(got, []string{"p.saved.gems"}) {
		t.Errorf("got %v", got)
	}
}
