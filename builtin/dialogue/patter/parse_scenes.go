package patter

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	endTarget       = "END"
	defaultPadAfter = 0.6
)

// sceneParser builds a bundle's tree. Jumps are linked once every target is known.
type sceneParser struct {
	*Bundle
	jumps []unlinkedJump
}

type unlinkedJump struct {
	source object
	jump   *jump
}

// surroundings is what a node takes from those that enclose it.
type surroundings struct {
	scene    *scene
	tags     *tagChain
	padAfter float64
	depth    int
}

func (s surroundings) within(o object) surroundings {
	if own := o.texts("tags"); len(own) > 0 {
		s.tags = &tagChain{outer: s.tags, own: own}
	}
	s.padAfter = o.number("padAfterDefault", s.padAfter)
	return s
}

func (b *Bundle) parseScenes(root object) {
	b.scenes, b.sceneAddresses = map[string]*scene{}, map[string]*scene{}
	b.blocks, b.nodes = map[string]*node{}, map[string]*node{}
	b.setters = map[ref]string{}
	p := sceneParser{Bundle: b}
	scenes, ids := root.child("scenes"), root.keysInOrder("scenes")
	around := surroundings{padAfter: root.number("padAfterDefault", defaultPadAfter)}
	for _, id := range ids {
		if root.failed() {
			return
		}
		p.scene(id, scenes.child(id).named("scene", id), around)
	}
	for _, j := range p.jumps {
		p.link(j)
	}
	if len(ids) > 0 {
		b.start = place{scene: b.scenes[ids[0]]}
	}
	// "start" belongs to later compilers, so one that makes no sense here is ignored.
	start := root.nested(root.get("start"))
	if at, err := b.locate(start.label("scene"), start.label("block")); err == nil {
		b.start = at
	}
}

func (p *sceneParser) scene(id string, o object, around surroundings) {
	o.require("blocks")
	s := &scene{
		id:        id,
		sharedKey: sharedScenePrefix + escapeKey(id),
		props:     parseDeclarations(o, "sceneProps", false, false),
		onEntry:   p.effects(o, "onEntry"),
		byRef:     map[string]*node{},
	}
	info := SceneInfo{ID: id, Address: address(o), Name: o.text("name")}
	p.info.Scenes = append(p.info.Scenes, info)
	p.scenes[id] = s
	keepFirst(p.sceneAddresses, info.Address, s)

	around.scene = s
	around = around.within(o)
	for o := range o.children("blocks") {
		o, id := o.identified("block", "id")
		block := &node{id: id, kind: kindBlock, scene: s}
		p.children(block, o, around.within(o))
		s.blocks = append(s.blocks, block)
		keepFirst(p.blocks, id, block)
		keepFirst(s.byRef, address(o), block)
	}
	for _, block := range s.blocks {
		keepFirst(s.byRef, block.id, block)
	}
}

func keepFirst[V any](m map[string]*V, key string, value *V) {
	if key != "" && m[key] == nil {
		m[key] = value
	}
}

var (
	apostrophes = strings.NewReplacer("'", "", "’", "")
	separators  = regexp.MustCompile(`[^a-z0-9]+`)
)

func address(o object) string {
	name := apostrophes.Replace(strings.ToLower(o.text("name")))
	return cmp.Or(strings.TrimSpace(o.text("gameId")), strings.Trim(separators.ReplaceAllString(name, "-"), "-"))
}

func (p *sceneParser) children(parent *node, o object, around surroundings) {
	o.require("children")
	if around.depth > maxGroupDepth {
		o.failf("%w", overLimit("groups are nested more than %d deep", maxGroupDepth))
		return
	}
	around.depth++
	for o := range o.children("children") {
		child := p.node(o, around)
		child.parent = parent
		if parent.kind == kindChoice {
			child.choiceID = parent.id
		}
		parent.children = append(parent.children, child)
		parent.firstSpoken = cmp.Or(parent.firstSpoken, child.firstSpoken)
	}
}

func (p *sceneParser) node(o object, around surroundings) *node {
	o, id := o.identified("node", "id")
	o.require("type")
	kind := o.oneOf("type", "group", "snippet")
	o = o.named(kind, id)
	around = around.within(o)
	n := &node{
		id:         id,
		scene:      around.scene,
		gameData:   o.gameData(),
		extensions: o.extensions(),
		condition:  parseExpression(o, "condition"),
		sticky:     o.flag("sticky", false),
		fallback:   o.flag("fallback", false),
		secret:     o.flag("secretUntilEligible", false),
	}
	keepFirst(p.nodes, id, n)
	if kind == "snippet" {
		p.snippet(n, o, around)
	} else {
		p.group(n, o, around)
	}
	return n
}

func (p *sceneParser) group(n *node, o object, around surroundings) {
	switch o.oneOf("selector", "run", "branch", "sequence", "choice") {
	case "branch":
		n.kind = kindBranch
	case "sequence":
		n.kind = kindSequence
	case "choice":
		n.kind = kindChoice
	default:
		n.kind = kindRun
	}
	options := o.child("options")
	n.order = options.oneOf("order", orderSequential, orderShuffle, orderSpecificity)
	n.exhaust = options.oneOf("exhaust", exhaustOnce, exhaustRepeat, exhaustStick)
	n.shared = o.flag("shared", false)
	if o.has("prompt") {
		if n.prompt = parseBeat(o.child("prompt"), around); n.prompt.kind == StepGameEvent {
			o.failf("its prompt must be a line or text beat")
		}
		n.prompt.action = false // players read it
	}
	p.children(n, o, around)
}

func (p *sceneParser) snippet(n *node, o object, around surroundings) {
	n.kind = kindSnippet
	n.onEnter, n.onExit = p.effects(o, "onEnter"), p.effects(o, "onExit")
	var lastSpoken *beat
	for o := range o.children("beats") {
		b := parseBeat(o, around)
		n.beats = append(n.beats, b)
		if b.kind != StepGameEvent {
			lastSpoken = b
		}
		if b.kind != StepGameEvent && !b.action {
			n.firstSpoken = cmp.Or(n.firstSpoken, b)
		}
	}
	if lastSpoken != nil {
		lastSpoken.padAfter = max(lastSpoken.padAfter, 0) // nothing follows for it to overlap
	}
	if o.has("jump") {
		source := o.child("jump")
		n.jump = &jump{call: source.oneOf("mode", "jump", "call") == "call"}
		p.jumps = append(p.jumps, unlinkedJump{source, n.jump})
	}
}

func (p *sceneParser) link(j unlinkedJump) {
	switch to := j.source.text("to"); {
	case to == endTarget:
	case p.scenes[to] != nil:
		j.jump.to = place{scene: p.scenes[to]}
	case p.blocks[to] != nil:
		j.jump.to = place{p.blocks[to].scene, p.blocks[to]}
	default:
		j.source.failf("jumps to %.100q, which is not the id of a scene or a block", to)
	}
}

func parseBeat(o object, around surroundings) *beat {
	o, id := o.identified("beat", "id")
	o.require("kind")
	b := &beat{
		id:         id,
		kind:       StepType(o.oneOf("kind", string(StepLine), string(StepText), string(StepGameEvent))),
		padAfter:   o.number("padAfter", around.padAfter),
		tags:       around.within(o).tags,
		gameData:   o.gameData(),
		extensions: o.extensions(),
	}
	b.action = b.kind == StepText && o.flag("action", false)
	if b.kind == StepLine {
		b.character, b.direction, b.qualifier = o.text("character"), o.text("direction"), o.text("qualifier")
	}
	return b
}

func (p *sceneParser) effects(owner object, key string) []effect {
	var effects []effect
	for o := range owner.children(key) {
		o.oneOf("kind", "set")
		o.require("target", "value")
		effects = append(effects, effect{target: o.text("target"), value: parseExpression(o, "value")})
		if target := p.parseRef(o.text("target"), nil); p.setters[target] == "" {
			p.setters[target] = owner.node
		}
	}
	return effects
}
