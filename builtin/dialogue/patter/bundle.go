package patter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// Bundle is a parsed .patterc file. It never changes.
type Bundle struct {
	info Info

	// Ids are unique only within each of these tables.
	scenes         map[string]*scene
	blocks         map[string]*node
	nodes          map[string]*node // groups and snippets
	sceneAddresses map[string]*scene
	start          place

	globals    declarations
	hostScopes map[string]*hostScope
	setters    map[ref]string // the first node with an effect on each property

	voiced, idsOnly bool
	strings         map[string]map[string]string
	locales         map[string]string // by folded tag, and by its shorter forms
	cast            []string
	names           map[string]string // the fallback for each cast:, qualifier: and speaker: string key
	captions        captions
	dataDefaults    map[string]map[string]json.RawMessage
}

// Info describes a bundle.
type Info struct {
	Project, Version, Hash string
	DefaultLocale          string
	Locales                []string // those with a string table, sorted
	ExternalScopes         []string // tokens that [Options.Scopes] must supply
	Scenes                 []SceneInfo
}

// SceneInfo identifies a scene.
type SceneInfo struct{ ID, Address, Name string }

type scene struct {
	id        string
	sharedKey string // of its shared values in a save's registry
	props     declarations
	onEntry   []effect
	blocks    []*node
	byRef     map[string]*node // blocks by address and by id
}

type nodeKind int

const (
	kindBlock nodeKind = iota
	kindSnippet
	kindRun
	kindBranch
	kindSequence
	kindChoice
)

// node is a block, a group or a snippet.
type node struct {
	id         string
	kind       nodeKind
	scene      *scene
	gameData   json.RawMessage
	extensions json.RawMessage
	condition  *expression
	parent     *node // nil for a block
	children   []*node

	order, exhaust string
	shared         bool

	choiceID                 string // of the choice that it is an option of
	sticky, fallback, secret bool
	prompt                   *beat
	firstSpoken              *beat // what an option without a prompt borrows

	onEnter, onExit []effect
	beats           []*beat
	jump            *jump
}

type beat struct {
	id                              string
	kind                            StepType
	character, direction, qualifier string
	padAfter                        float64
	tags                            *tagChain
	gameData, extensions            json.RawMessage
	action                          bool
}

// tagChain links a node's own tags to those around it, so that no beat stores a copy.
type tagChain struct {
	outer *tagChain
	own   []string
}

type jump struct {
	to   place // the zero place is END
	call bool
}

// place is a block, or the top of a scene if block is nil.
type place struct {
	scene *scene
	block *node
}

type effect struct {
	target string
	value  *expression
}

type declaration struct {
	kind                                 string // empty if the bundle gives neither a type nor a default
	initial                              any
	allowed                              []string // the values, stages or flags, sorted; with none, any will do
	stages                               []string
	quality, shared, temporary, readOnly bool
}

// declarations are keyed by lower-case name.
type declarations map[string]declaration

type hostScope struct {
	props    declarations
	readOnly bool
	external bool
}

// Info describes the bundle. Its scenes are in file order.
func (b *Bundle) Info() Info {
	info := b.info
	info.Locales = slices.Clone(info.Locales)
	info.ExternalScopes = slices.Clone(info.ExternalScopes)
	info.Scenes = slices.Clone(info.Scenes)
	return info
}

// Resolve returns the id of the scene in which a flow opened at scene and block
// would start, or [ErrAddress]. See [Start] for their meaning.
func (b *Bundle) Resolve(scene, block string) (sceneID string, err error) {
	sceneID, _, err = b.ResolveBlock(scene, block)
	return sceneID, err
}

// ResolveBlock is [Bundle.Resolve] that also gives the id of the block, which is
// empty if the scene has none.
func (b *Bundle) ResolveBlock(scene, block string) (sceneID, blockID string, err error) {
	switch at, err := b.locate(scene, block); {
	case err != nil:
		return "", "", err
	case at.block != nil:
		return at.scene.id, at.block.id, nil
	case len(at.scene.blocks) > 0:
		return at.scene.id, at.scene.blocks[0].id, nil
	default:
		return at.scene.id, "", nil
	}
}

func (b *Bundle) locate(sceneRef, blockRef string) (place, error) {
	if sceneRef == "" {
		return b.locateWithoutScene(blockRef)
	}
	s := cmp.Or(b.sceneAddresses[sceneRef], b.scenes[sceneRef])
	if s == nil {
		return place{}, fmt.Errorf("%w: no scene %q", ErrAddress, sceneRef)
	}
	if blockRef == "" {
		return place{scene: s}, nil
	}
	if block := s.byRef[blockRef]; block != nil {
		return place{s, block}, nil
	}
	return place{}, fmt.Errorf("%w: no block %q in scene %q", ErrAddress, blockRef, sceneRef)
}

func (b *Bundle) locateWithoutScene(blockID string) (place, error) {
	switch block := b.blocks[blockID]; {
	case block != nil:
		return place{block.scene, block}, nil
	case blockID != "":
		return place{}, fmt.Errorf("%w: no block has the id %q", ErrAddress, blockID)
	case b.start.scene == nil:
		return place{}, fmt.Errorf("%w: the bundle has no scenes", ErrAddress)
	}
	return b.start, nil
}

// Cast lists the speakers of a block, of a scene if block is empty, or the
// project's cast if both are. An unknown address has no cast.
func (b *Bundle) Cast(scene, block string) []string {
	if scene == "" && block == "" {
		return slices.Clone(b.cast)
	}
	at, err := b.locate(scene, block)
	if err != nil {
		return nil
	}
	if at.block != nil {
		return distinct(appendSpeakers(nil, at.block))
	}
	return distinct(appendSpeakers(nil, at.scene.blocks...))
}

func appendSpeakers(names []string, nodes ...*node) []string {
	for _, n := range nodes {
		for _, b := range append([]*beat{n.prompt}, n.beats...) {
			if b != nil && b.character != "" {
				names = append(names, b.character)
			}
		}
		names = appendSpeakers(names, n.children...)
	}
	return names
}

// distinct drops repeats in place, keeping the first of each.
func distinct(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}

// GameData lays a node's own gameData, which may be empty, over the defaults
// for its kind: scene, block, snippet, line, text or gameEvent.
func (b *Bundle) GameData(kind string, own json.RawMessage) (map[string]json.RawMessage, error) {
	var data map[string]json.RawMessage
	if len(own) > 0 {
		if err := json.Unmarshal(own, &data); err != nil {
			return nil, fmt.Errorf("gameData: %w", err)
		}
	}
	if data == nil {
		data = map[string]json.RawMessage{}
	}
	for name, value := range b.dataDefaults[kind] {
		if _, set := data[name]; !set {
			data[name] = slices.Clone(value)
		}
	}
	return data, nil
}
