package dialogue

import (
	"strings"

	"github.com/gameserver/gameserver/framework"
)

// anywhere stands for every scene, or for every block of one.
const anywhere = "*"

// entrance is a place by its ids.
type entrance struct{ scene, block string }

// entrances holds the places at which a client may start a flow.
type entrances map[entrance]bool

// entrances leaves out the entries that the story lacks, as a swapped one may.
func (s *story) entrances(clientScenes []string) entrances {
	all := entrances{}
	start, _ := s.locate("", "")
	for _, entry := range clientScenes {
		if e, ok := s.entrance(entry); ok {
			all[e] = true
		}
		// The bundle may start at a later block of a listed scene.
		if scene, err := s.Resolve(entry, ""); err == nil && scene == start.scene {
			all[start] = true
		}
	}
	return all
}

// entrance reads an entry of client_scenes: "*", "scene", "scene/block" or "scene/*".
func (s *story) entrance(entry string) (entrance, bool) {
	if entry == anywhere {
		return entrance{anywhere, anywhere}, true
	}
	if e, ok := s.locate(entry, ""); ok {
		return e, entry != ""
	}
	scene, block, _ := strings.Cut(entry, "/")
	if scene == "" || block == "" {
		return entrance{}, false
	}
	if block != anywhere {
		return s.locate(scene, block)
	}
	e, ok := s.locate(scene, "")
	return entrance{e.scene, anywhere}, ok
}

func (s *story) locate(scene, block string) (entrance, bool) {
	sceneID, blockID, err := s.ResolveBlock(scene, block)
	return entrance{sceneID, blockID}, err == nil
}

// clientMayEnter is false for an unknown place too, so that a client learns no names.
func (s *stage) clientMayEnter(at Address) bool {
	if s.entrances[entrance{anywhere, anywhere}] {
		return true
	}
	e, ok := s.story.locate(at.Scene, at.Block)
	return ok && (s.entrances[e] || s.entrances[entrance{e.scene, anywhere}])
}

// admit checks that the caller may take a flow to a place, and reports whether
// it is one that only the server may.
func (d *dialogue) admit(p *player, at Address) (restricted bool, err error) {
	restricted = !d.clientMayEnter(at)
	if restricted && p.isClient {
		err = framework.Errorf("forbidden", "scene %.100q, block %.100q is not a place that a client may open", at.Scene, at.Block)
	}
	return restricted, err
}

// checkMayShelve keeps a client from parking a scene each time that the server
// opens it, to collect its reward from every copy.
func checkMayShelve(p *player, row flowRow) error {
	if row.Restricted && p.isClient {
		return framework.Errorf("forbidden", "only the server may park or resume the flow %q", row.Flow)
	}
	return nil
}
