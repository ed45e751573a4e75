package admin_test

import (
	"testing"

	"github.com/gameserver/gameserver"
)

func TestOnlyAWorldsOwnFinishedRecordingIsDeleted(t *testing.T) {
	r := newRig(t, func(c *gameserver.Config) { c.Record.Dir = t.TempDir() })
	r.ok("PUT "+mainWorld, "")
	file := "/recordings/" + decode[struct{ ID string }](r.ok("PUT "+mainWorld+"/recording", "")).ID
	r.refused("DELETE "+mainWorld+file, "", 409, "conflict")
	r.ok("DELETE "+mainWorld+"/recording", "")
	r.refused("DELETE /v1/worlds/arena/other"+file, "", 404, "not_found")
	r.ok("DELETE "+mainWorld+file, "")
	r.ok("GET "+mainWorld+"/recordings", "").has(`{"recordings":[]}`)
	r.refused("DELETE "+mainWorld+file, "", 404, "not_found")
}
