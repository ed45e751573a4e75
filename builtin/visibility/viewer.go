package visibility

import (
	"hash/crc32"
	"math"
	"slices"
	"time"
)

const never = time.Duration(math.MaxInt64)

// A viewer is a member.
type viewer struct {
	user    string
	cameras []Camera
	// views has one view for each layer.
	views []view
	// turn is the tick, modulo refresh_ticks, in which it is refreshed. urgent
	// makes that the next one.
	turn   uint64
	urgent bool
	// eyes and clock are as of the last refresh, and expires is when a grace next ends.
	eyes    []eye
	clock   uint64
	expires time.Duration
}

func (s *state) addViewer(user string) *viewer {
	v := &viewer{user: user, urgent: true, turn: uint64(crc32.ChecksumIEEE([]byte(user))) % s.config.RefreshTicks}
	for _, l := range s.layers {
		v.views = append(v.views, view{viewer: v, layer: l})
	}
	s.viewers, s.byUser[user] = append(s.viewers, v), v
	return v
}

func (s *state) removeViewer(user string) {
	v := s.byUser[user]
	if v == nil {
		return
	}
	for i := range v.views {
		s.closeView(&v.views[i])
	}
	s.cameras.Delete(v.user)
	delete(s.byUser, v.user)
	s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
}

// refresh brings a viewer up to date, skipping the layers in which nothing near has changed.
func (s *state) refresh(v *viewer) {
	s.eyes = s.appendEyes(s.eyes[:0], v)
	stale := v.urgent || s.world.Time() >= v.expires || !slices.Equal(s.eyes, v.eyes)
	if stale {
		v.eyes, v.expires = append(v.eyes[:0], s.eyes...), never
	}
	for i, l := range s.layers {
		s.cells = l.grid.search(s.cells[:0], v.eyes, s.config.Margin)
		if stale || l.upset > v.clock || slices.ContainsFunc(s.cells, func(b *bucket) bool { return b.changed > v.clock }) {
			s.refreshView(&v.views[i], s.cells)
		}
	}
	v.clock, v.urgent = s.clock, false
}

func (s *state) appendEyes(eyes []eye, v *viewer) []eye {
	standard := eye{radius: s.config.Radius, preload: s.config.preload(), streams: s.hints != nil}
	if body := s.layers[0].entities[v.user]; body != nil && (body.owner == v.user || body.owner == "") {
		standard.at = body.at
		eyes = append(eyes, standard)
	}
	for i := range v.cameras {
		camera := &v.cameras[i]
		if at, ok := s.locate(camera); ok {
			eyes = append(eyes, eye{
				at: at, radius: valueOr(camera.Radius, standard.radius), preload: valueOr(camera.Preload, standard.preload),
				streams: standard.streams && !camera.NoStreaming,
			})
		}
	}
	return eyes
}

func (s *state) locate(camera *Camera) (at point, ok bool) {
	if camera.Key == "" {
		return point{camera.X, camera.Y, camera.Z}, true
	}
	l := s.layer(camera.Table)
	if l == nil || l.entities[camera.Key] == nil {
		return at, false
	}
	at = l.entities[camera.Key].at
	return point{finite(at.x + camera.X), finite(at.y + camera.Y), finite(at.z + camera.Z)}, true
}

func finite(x float64) float64 { return max(-math.MaxFloat64, min(x, math.MaxFloat64)) }
