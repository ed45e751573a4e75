package replica

import "slices"

// A viewer is a user who has a connection or may see a restricted row.
type viewer struct {
	user   string
	sights map[*Row]*sight
	audience
}

// A sight is one viewer's sight of one restricted row.
type sight struct {
	viewer *viewer
	table  *Table
	row    *Row
	// reasons has a bit for each plugin that shows the row, and entitled.
	reasons uint64
	// place is the sight's index in row.sights.
	place int32
	// known is whether the viewer had the row at the last commit.
	known, moved bool
}

// A sightRef is a row's hold on a sight. Fanning out walks these, and so need
// not fetch the sights, which are scattered in memory.
type sightRef struct {
	*sight
	// following is the viewer's audience if it had the row and is keeping it.
	following *audience
}

func (s *sight) updateRef() {
	ref := &s.row.sights[s.place]
	if ref.following = nil; s.known && s.reasons != 0 {
		ref.following = &s.viewer.audience
	}
}

// entitled is the reason of an owner, a grantee or one who is chosen. Lower bits are for plugins.
const entitled = 1 << 63

// Show sets whether a plugin, numbered below 63, shows a row to a user.
func (t *Table) Show(row *Row, user string, plugin int, shown bool) {
	t.setReason(row, user, 1<<plugin, shown)
}

// Choose sets who is sent a row of a table that is [Spec.Chosen]. The users are in order.
func (t *Table) Choose(row *Row, users []string) {
	for _, ref := range row.sights {
		if _, kept := slices.BinarySearch(users, ref.viewer.user); !kept {
			t.setReasons(ref.sight, 0)
		}
	}
	for _, user := range users {
		t.setReason(row, user, entitled, true)
	}
}

func (t *Table) entitle(row *Row, on bool) {
	if t.Reach != Restricted || t.Chosen {
		return
	}
	if row.Owner != "" {
		t.setReason(row, row.Owner, entitled, on)
	}
	for _, user := range row.Grants {
		t.setReason(row, user, entitled, on)
	}
}

func (t *Table) setReason(row *Row, user string, reason uint64, on bool) {
	if on {
		s := t.sightOf(row, t.set.viewer(user))
		t.setReasons(s, s.reasons|reason)
	} else if v := t.set.viewers[user]; v != nil && v.sights[row] != nil {
		s := v.sights[row]
		t.setReasons(s, s.reasons&^reason)
	}
}

func (t *Table) setReasons(s *sight, reasons uint64) {
	if s.reasons = reasons; !s.moved && s.known != (reasons != 0) {
		s.moved = true
		t.moved = append(t.moved, s)
	}
	s.updateRef()
}

func (t *Table) sightOf(row *Row, v *viewer) *sight {
	s := v.sights[row]
	if s != nil {
		return s
	}
	if last := len(t.set.spareSights) - 1; last >= 0 {
		s, t.set.spareSights = t.set.spareSights[last], t.set.spareSights[:last]
	} else {
		s = new(sight)
	}
	*s = sight{viewer: v, table: t, row: row, place: int32(len(row.sights))}
	row.sights = append(row.sights, sightRef{sight: s})
	v.sights[row] = s
	return s
}

const maxSpareSights = 4096

func (set *Set) endSight(s *sight) {
	row, last := s.row, len(s.row.sights)-1
	row.sights[s.place] = row.sights[last]
	row.sights[s.place].place = s.place
	row.sights[last] = sightRef{}
	row.sights = row.sights[:last]
	delete(s.viewer.sights, row)
	set.dropIfUnused(s.viewer)
	if *s = (sight{}); len(set.spareSights) < maxSpareSights {
		set.spareSights = append(set.spareSights, s)
	}
}

func (set *Set) viewer(user string) *viewer {
	v := set.viewers[user]
	if v == nil {
		v = &viewer{user: user, sights: map[*Row]*sight{}}
		set.viewers[user] = v
	}
	return v
}

func (set *Set) dropIfUnused(v *viewer) {
	if len(v.sights) == 0 && !v.watched() {
		delete(set.viewers, v.user)
	}
}

// HideAll undoes all that a plugin has shown.
func (set *Set) HideAll(plugin int) {
	for _, v := range set.viewers {
		v.keepReasons(^uint64(1 << plugin))
	}
}

// HideFrom undoes all that a user has been shown.
func (set *Set) HideFrom(user string) {
	if v := set.viewers[user]; v != nil {
		v.keepReasons(entitled)
	}
}

func (v *viewer) keepReasons(keep uint64) {
	for _, s := range v.sights {
		s.table.setReasons(s, s.reasons&keep)
	}
}

// SentTo reports whether a user may see a row.
func (t *Table) SentTo(row *Row, user string) bool {
	if t.Reach != Restricted {
		return t.Reach == Public || t.Reach == UnlessOwned && accessOf(row).admits(user)
	}
	v := t.set.viewers[user]
	return v != nil && v.sights[row] != nil && v.sights[row].reasons != 0
}
