package dialogue

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/framework"
)

const (
	swapKey      = "bundle"
	maxSwapBytes = 16 << 20
)

// swapRow holds a bundle that an operator put in place of the deployed one.
type swapRow struct {
	Source string `json:"source"`
	// Replaces is the digest of the deployed bundle. Deploying another ends the swap.
	Replaces string `json:"replaces"`
}

// swapInput has one field, or neither to read the configured file again.
type swapInput struct {
	Path   string          `json:"path,omitempty"`
	Bundle json.RawMessage `json:"bundle,omitempty"`
}

type swapResult struct {
	Project string `json:"project"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}

// swap leaves the flows' rows alone: each finds its place when it is next played.
func (d *dialogue) swap(_ framework.Call, in swapInput) (swapResult, error) {
	name, source, err := d.readSwap(in)
	if err != nil {
		return swapResult{}, err
	}
	if len(source) > maxSwapBytes {
		return swapResult{}, framework.Errorf("bad_bundle", "%s is larger than the %d MiB that can be swapped in: deploy it instead", name, maxSwapBytes>>20)
	}
	s, err := parseStory(name, source)
	if err != nil {
		return swapResult{}, framework.Errorf("bad_bundle", "%v", err)
	}
	if err := d.checkLive(s); err != nil {
		return swapResult{}, framework.Errorf("bad_bundle", "%s: %v", name, err)
	}
	next, err := d.newStage(s)
	if err != nil {
		return swapResult{}, withCode(err)
	}
	if s.digest == d.deployed.digest {
		d.swapped.Delete(swapKey)
	} else {
		text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source) // a row holds only UTF-8
		d.swapped.Set(swapKey, swapRow{Source: string(text), Replaces: d.deployed.digest})
	}
	d.stage = next
	return swapResult{Project: s.info.Project, Version: s.info.Version, SHA256: s.digest}, nil
}

func (d *dialogue) readSwap(in swapInput) (name string, source []byte, err error) {
	name = d.config.Bundle
	switch {
	case in.Bundle != nil && in.Path != "":
		return "", nil, framework.Errorf("bad_input", "input: expected path or bundle, not both")
	case in.Bundle != nil:
		return "input.bundle", in.Bundle, nil
	case in.Path != "" && !filepath.IsLocal(in.Path):
		return "", nil, framework.Errorf("bad_input", "input.path: expected a relative path that stays in the folder of %s", name)
	case in.Path != "":
		name = filepath.Join(filepath.Dir(name), in.Path)
	}
	if source, err = d.world.ReadFile(name); err != nil {
		return "", nil, framework.Errorf("bad_bundle", "%v", err)
	}
	return name, source, nil
}

// restore builds the stage from the tables. If they are damaged it panics, which
// stops the plugin and leaves them as they are.
func (d *dialogue) restore() {
	s, err := d.currentStory()
	if err == nil {
		d.stage, err = d.newStage(s)
	}
	if err != nil {
		panic(fmt.Errorf("restore the story: %w", err))
	}
}

func (d *dialogue) currentStory() (*story, error) {
	row, ok := d.swapped.Get(swapKey)
	if ok && row.Replaces == d.deployed.digest {
		return parseStory("the swapped bundle", []byte(row.Source))
	}
	if ok {
		d.swapped.Delete(swapKey)
		d.world.Logger().Info("the bundle file has changed, so it replaces the swapped bundle", "file", d.config.Bundle)
	}
	return d.deployed, nil
}
