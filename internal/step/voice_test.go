package step

import (
	"testing"

	"github.com/gameserver/gameserver/internal/schema"
)

func TestATableOfSoundsHasNoAudience(t *testing.T) {
	codec, err := schema.Compile[SoundRow]()
	if err != nil {
		t.Fatal(err)
	}
	for audience, valid := range map[Audience]bool{UnlessOwned: true, Everyone: false, Shown: false} {
		d := Declaration{Name: "p", Tables: []Table{{Name: "p.sounds", Role: Sounds, Audience: audience, Schema: codec.Schema(), Version: 1}}}
		if err := d.Validate(); (err == nil) != valid {
			t.Errorf("the audience %q gave %v", audience, err)
		}
	}
}
