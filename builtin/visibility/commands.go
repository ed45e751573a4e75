package visibility

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxCameras       = 16
	maxCameraIDBytes = 64
)

// Commands for plugins and the admin. Views change at the end of the tick.
const (
	// SetCamera gives a member a camera, or replaces the one with its ID.
	SetCamera framework.Command[Camera, struct{}] = "visibility.set_camera"
	// RemoveCamera takes a camera away.
	RemoveCamera framework.Command[CameraID, struct{}] = "visibility.remove_camera"
	// SetOverride replaces a row's override. One with no settings removes it.
	SetOverride framework.Command[Override, struct{}] = "visibility.set_override"
)

// Camera is a place that a member sees from, besides their body, until they leave.
type Camera struct {
	// User is the member, by default the one that the call is for.
	User string `json:"user,omitempty"`
	// ID tells a member's cameras apart. It may be empty.
	ID string `json:"id,omitempty"`
	// X, Y and Z are its position, or with a Key its offset from that row.
	X float64 `json:"x,omitempty"`
	Y float64 `json:"y,omitempty"`
	Z float64 `json:"z,omitempty"`
	// Key attaches it to a row of Table, by default the first in the config.
	// It sees nothing while there is no such row.
	Table string `json:"table,omitempty"`
	Key   string `json:"key,omitempty"`
	// Radius and Preload replace the config's.
	Radius  *float64 `json:"radius,omitempty"`
	Preload *float64 `json:"preload,omitempty"`
	// NoStreaming leaves it without a preload ring.
	NoStreaming bool `json:"no_streaming,omitempty"`
}

// CameraID names a [Camera].
type CameraID struct {
	User string `json:"user,omitempty"`
	ID   string `json:"id,omitempty"`
}

// Override changes the rules for one row, until the row is deleted.
type Override struct {
	// Table is by default the first in the config.
	Table string `json:"table,omitempty"`
	Key   string `json:"key"`
	// AlwaysVisible shows the row to every member.
	AlwaysVisible bool `json:"always_visible,omitempty"`
	// AlwaysLoaded gives every member a [Hint] for it.
	AlwaysLoaded bool `json:"always_loaded,omitempty"`
	// Radius makes it a sphere, which is seen from that much further away.
	Radius float64 `json:"radius,omitempty"`
	// MinDistance, MaxDistance and Preload replace the config's and the camera's.
	MinDistance *float64 `json:"min_distance,omitempty"`
	MaxDistance *float64 `json:"max_distance,omitempty"`
	Preload     *float64 `json:"preload,omitempty"`
}

// cameraRow is one member's cameras.
type cameraRow struct {
	Cameras []Camera `json:"cameras"`
}

func (s *state) handleCommands() {
	const callers = framework.ByPlugin | framework.ByAdmin
	framework.Handle(s.world, SetCamera, func(c framework.Call, in Camera) (struct{}, error) {
		in.User = cmp.Or(in.User, c.User)
		return struct{}{}, s.setCamera(in)
	}, callers)
	framework.Handle(s.world, RemoveCamera, func(c framework.Call, in CameraID) (struct{}, error) {
		return struct{}{}, s.removeCamera(cmp.Or(in.User, c.User), in.ID)
	}, callers)
	framework.Handle(s.world, SetOverride, func(_ framework.Call, in Override) (struct{}, error) {
		return struct{}{}, s.setOverride(in)
	}, callers)
}

func (s *state) setCamera(camera Camera) error {
	v, i, err := s.findCamera(camera.User, camera.ID)
	if err != nil {
		return err
	}
	if err := checkLengths(length{"radius", camera.Radius}, length{"preload", camera.Preload}); err != nil {
		return err
	}
	l := s.layer(camera.Table)
	switch {
	case l == nil:
		return s.unknownTable(camera.Table)
	case camera.Key == "" && camera.Table != "":
		return framework.Errorf("bad_input", "input.key: a camera with a table needs the key of a row")
	case camera.Key != "" && l.entities[camera.Key] == nil:
		return l.unknownRow(camera.Key)
	case len(camera.ID) > maxCameraIDBytes:
		return framework.Errorf("bad_input", "input.id: must be at most %d bytes", maxCameraIDBytes)
	case i < 0 && len(v.cameras) >= maxCameras:
		return framework.Errorf("too_many_cameras", "a member has at most %d cameras", maxCameras)
	}
	if camera.Key != "" {
		camera.Table = l.name
	}
	if i < 0 {
		v.cameras = append(v.cameras, camera)
	} else {
		v.cameras[i] = camera
	}
	s.storeCameras(v)
	return nil
}

func (s *state) removeCamera(user, id string) error {
	v, i, err := s.findCamera(user, id)
	if err != nil {
		return err
	}
	if i < 0 {
		return framework.Errorf("not_found", "%q has no camera %.64q", user, id)
	}
	v.cameras = slices.Delete(v.cameras, i, i+1)
	s.storeCameras(v)
	return nil
}

// findCamera gives a member and the index of their camera, or -1.
func (s *state) findCamera(user, id string) (*viewer, int, error) {
	v := s.byUser[user]
	switch {
	case user == "":
		return nil, 0, framework.Errorf("bad_input", "input.user: name the member whose camera it is")
	case v == nil:
		return nil, 0, framework.Errorf("not_found", "%.64q is not a member of this world", user)
	}
	return v, slices.IndexFunc(v.cameras, func(c Camera) bool { return c.ID == id }), nil
}

func (s *state) storeCameras(v *viewer) {
	if v.urgent = true; len(v.cameras) == 0 {
		s.cameras.Delete(v.user)
	} else {
		s.cameras.Set(v.user, cameraRow{v.cameras})
	}
}

func (s *state) setOverride(o Override) error {
	l := s.layer(o.Table)
	if l == nil {
		return s.unknownTable(o.Table)
	}
	e := l.entities[o.Key]
	if e == nil {
		return l.unknownRow(o.Key)
	}
	if err := checkLengths(
		length{"radius", &o.Radius}, length{"preload", o.Preload},
		length{"min_distance", o.MinDistance}, length{"max_distance", o.MaxDistance},
	); err != nil {
		return err
	}
	o.Table = l.name
	if o == (Override{Table: o.Table, Key: o.Key}) {
		l.dropOverride(o.Key)
	} else {
		s.overrides.Set(rowKey(o.Table, o.Key), o)
		l.rules[o.Key] = s.config.ruleFor(o)
	}
	l.grid.remove(e, s.stamp())
	l.place(e)
	for _, v := range s.viewers {
		v.urgent = true
	}
	return nil
}

func checkLengths(lengths ...length) error {
	if name := firstNegative(lengths...); name != "" {
		return framework.Errorf("bad_input", "input.%s: must not be negative", name)
	}
	return nil
}

func (s *state) unknownTable(name string) error {
	var known []string
	for _, l := range s.layers {
		known = append(known, l.name)
	}
	return framework.Errorf("bad_input", "input.table: %.64q is not one of %s", name, strings.Join(known, ", "))
}

func (l *layer) unknownRow(key string) error {
	return framework.Errorf("not_found", "%s has no row %.64q", l.name, key)
}
