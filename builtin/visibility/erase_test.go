package visibility_test

import (
	"testing"
	"time"

	"github.com/gameserver/gameserver/builtin/motion"
	"github.com/gameserver/gameserver/builtin/objectsim"
	"github.com/gameserver/gameserver/builtin/relay"
	"github.com/gameserver/gameserver/builtin/visibility"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestTheBuiltInsKeepNothingOfAnErasedUser(t *testing.T) {
	w := worldtest.Config{CheckDeterminism: true, PluginConfigs: map[string]any{"visibility": map[string]any{
		"radius": 5000, "tables": []map[string]any{{"name": motion.Bodies}, {"name": objectsim.Objects}},
	}}}.New(t, motion.Plugin, objectsim.Plugin, relay.Plugin, visibility.Plugin)
	ann, bob := w.Join("ann"), w.Join("bob")
	worldtest.Do(ann, "objectsim.register", objectsim.Spawn{})
	worldtest.Do(bob, "objectsim.register", objectsim.Spawn{})
	worldtest.Do(w, "visibility.set_camera", visibility.Camera{User: "bob", Key: "ann"})
	w.Advance(time.Second)
	worldtest.Do(ann, "relay.chat", relay.Text{Text: "bye"})
	if seen := worldtest.Rows[objectsim.Object](bob, objectsim.Objects); len(seen) != 2 {
		t.Fatalf("bob sees %v", seen)
	}

	if kept := w.Erase("ann"); len(kept) > 0 {
		t.Errorf("the id is kept in %v", kept)
	}
	w.Advance(time.Second)
	if seen := worldtest.Rows[objectsim.Object](bob, objectsim.Objects); len(seen) != 1 || seen["2"].Owner != "bob" {
		t.Errorf("bob sees %v", seen)
	}
}
