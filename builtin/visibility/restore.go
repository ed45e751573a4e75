package visibility

import (
	"fmt"
	"slices"
	"time"
)

// sightsPerPage keeps a page small however large a view is.
const sightsPerPage = 256

// A page is a stored part of a view. Positions alone cannot give a view back:
// within the margin it depends on the past, and other plugins have been told of it.
type page struct {
	User    string         `json:"user"`
	Table   string         `json:"table"`
	Visible []string       `json:"visible"`
	Hinted  []hintedRecord `json:"hinted"`
}

type hintedRecord struct {
	Key string `json:"key"`
	// Until is the end of its grace, or 0 if it is preloaded.
	Until time.Duration `json:"until"`
}

// storeView writes at least one page, which shows that the view has been made.
func (s *state) storeView(view *view) {
	p := &s.page
	p.User, p.Table = view.viewer.user, view.layer.name
	pages := max(1, (len(view.sights)+sightsPerPage-1)/sightsPerPage)
	for n := range pages {
		p.Visible, p.Hinted = p.Visible[:0], p.Hinted[:0]
		for _, sight := range view.sights[n*sightsPerPage : min((n+1)*sightsPerPage, len(view.sights))] {
			switch sight.level {
			case visible:
				p.Visible = append(p.Visible, sight.entity.key)
			case lingering:
				p.Hinted = append(p.Hinted, hintedRecord{sight.entity.key, sight.until})
			default:
				p.Hinted = append(p.Hinted, hintedRecord{Key: sight.entity.key})
			}
		}
		if n == len(view.pageKeys) {
			view.pageKeys = append(view.pageKeys, fmt.Sprintf("%s-%06d", rowKey(p.User, p.Table), n))
		}
		s.pages.Set(view.pageKeys[n], *p)
	}
	s.trimPages(view, pages)
}

func (s *state) trimPages(view *view, keep int) {
	for _, key := range view.pageKeys[keep:] {
		s.pages.Delete(key)
	}
	view.pageKeys = view.pageKeys[:keep]
}

// restore rebuilds the caches and shows each view as it was stored. What has
// changed since is left for the next tick to announce.
func (s *state) restore() {
	s.restoreLayers()
	for p := range s.world.Players() {
		s.addViewer(p.User)
	}
	for user, row := range s.cameras.All() {
		if v := s.byUser[user]; v != nil {
			v.cameras = row.Cameras
		} else {
			s.cameras.Delete(user)
		}
	}
	for key, p := range s.pages.All() {
		s.restorePage(key, p)
	}
	for _, v := range s.viewers {
		for _, view := range v.views {
			slices.SortFunc(view.sights, compareSights)
		}
		if slices.ContainsFunc(v.views, func(view view) bool { return len(view.pageKeys) == 0 }) {
			s.refresh(v)
		}
	}
	s.restoreHints()
}

// restoreLayers keeps an override whose row is missing, as its plugin may not have run yet.
func (s *state) restoreLayers() {
	for key, o := range s.overrides.All() {
		if l := s.layer(o.Table); l != nil {
			l.rules[o.Key] = s.config.ruleFor(o)
		} else {
			s.overrides.Delete(key)
		}
	}
	for _, l := range s.layers {
		for key, row := range l.rows.All() {
			l.write(key, row)
		}
	}
}

func (s *state) restorePage(pageKey string, p page) {
	v, l := s.byUser[p.User], s.layer(p.Table)
	if v == nil || l == nil {
		// The save is from when the members or the config were different.
		for _, key := range p.Visible {
			Left.Emit(s.world, Sighting{User: p.User, Table: p.Table, Key: key})
		}
		s.pages.Delete(pageKey)
		return
	}
	view := &v.views[slices.Index(s.layers, l)]
	view.pageKeys = append(view.pageKeys, pageKey)
	for _, key := range p.Visible {
		view.restoreSight(key, visible, 0)
		l.show(key, v.user)
	}
	for _, hinted := range p.Hinted {
		if hinted.Until == 0 {
			view.restoreSight(hinted.Key, preloaded, 0)
		} else {
			view.restoreSight(hinted.Key, lingering, hinted.Until)
		}
	}
}

func (view *view) restoreSight(key string, had level, until time.Duration) {
	e := view.layer.entities[key]
	if e == nil {
		e = &entity{key: key} // in no bucket, so it counts as deleted
	}
	view.sights = append(view.sights, sight{e, had, until})
}
