package visibility

// Hint is a row of visibility.hints. While a player has it, their client should
// keep loaded whatever it needs to draw the row that it names.
type Hint struct {
	Table string `json:"table"`
	Key   string `json:"key"`
	// Reason is "visible", "preload" or "grace".
	Reason string `json:"reason"`
}

func (s Sighting) hintKey() string { return rowKey(s.User, s.Table, s.Key) }

func (s *state) hint(of Sighting, has level) {
	switch {
	case s.hints == nil:
	case has == absent:
		s.hints.Delete(of.hintKey())
	default:
		reason := [...]string{lingering: "grace", preloaded: "preload", visible: "visible"}[has]
		s.hints.SetOwned(of.hintKey(), of.User, Hint{Table: of.Table, Key: of.Key, Reason: reason})
	}
}

// restoreHints makes the table match the views, leaving alone the rows that already do.
func (s *state) restoreHints() {
	if s.hints == nil {
		return
	}
	wanted := map[string]bool{}
	for _, v := range s.viewers {
		for _, view := range v.views {
			for _, sight := range view.sights {
				of := Sighting{User: v.user, Table: view.layer.name, Key: sight.entity.key}
				wanted[of.hintKey()] = true
				s.hint(of, sight.level)
			}
		}
	}
	for key := range s.hints.All() {
		if !wanted[key] {
			s.hints.Delete(key)
		}
	}
}
