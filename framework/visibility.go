package framework

import (
	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

// Visibility decides which players are sent the rows of a [Shown] table.
type Visibility struct {
	world *guest.World
	index int
}

// NewVisibility declares, in Setup, that the plugin shows and hides the rows
// of a [Shown] table, its own or another's. They then start hidden from all but
// their owners. A row that several plugins control is sent if any shows it.
func NewVisibility(w *World, table string) *Visibility {
	declared := w.guest().Declare()
	declared.Controls = append(declared.Controls, w.guest().Qualify(table))
	return &Visibility{w.guest(), len(declared.Controls) - 1}
}

// Show sends a member a row that exists, until it is hidden or deleted or the
// member leaves. What is shown is a cache: show it again in [World.OnRestore].
func (v *Visibility) Show(key, user string) { v.set(key, user, false) }

// Hide undoes [Visibility.Show].
func (v *Visibility) Hide(key, user string) { v.set(key, user, true) }

func (v *Visibility) set(key, user string, hide bool) {
	out := v.world.Outbox()
	out.Shows = append(out.Shows, step.Show{Table: v.index, Key: key, User: user, Hide: hide})
}
