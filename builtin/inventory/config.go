package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/framework"
)

const (
	maxItemBytes   = 128
	maxReasonBytes = 256
	maxChanges     = 1000
	// maxUsers is as many as the histories record one command for.
	maxUsers      = 128
	maxOfferItems = 64
)

type config struct {
	// Items is the catalogue, and ItemsFile a JSON file that has it instead.
	Items     catalogue `json:"items"`
	ItemsFile string    `json:"items_file"`
	// MaxStacks is how many different items one player can hold.
	MaxStacks int `json:"max_stacks"`
}

// A catalogue has the items that exist. If it is nil, every item does.
type catalogue map[string]itemRules

type itemRules struct {
	Max *int64 `json:"max"`
	// Bound items cannot be offered in a trade.
	Bound bool `json:"bound"`
}

func readRules(w *framework.World) (config, error) {
	c := config{MaxStacks: 10_000}
	err := w.Config(&c)
	switch err = cmp.Or(err, framework.CheckRange("max_stacks", c.MaxStacks, 1, 100_000)); {
	case err != nil:
		return c, err
	case c.ItemsFile != "" && c.Items != nil:
		return c, framework.ConfigErrorf("items_file", "give the catalogue in items or in items_file, not in both")
	case c.ItemsFile != "":
		if c.Items, err = framework.Shared(w, "items:"+c.ItemsFile, func() (catalogue, error) { return readCatalogue(w, c.ItemsFile) }); err != nil {
			return c, framework.ConfigErrorf("items_file", "%s: %v", c.ItemsFile, err)
		}
	default:
		if err := c.Items.check(); err != nil {
			return c, framework.ConfigErrorf("items", "%v", err)
		}
	}
	return c, nil
}

func readCatalogue(w *framework.World, path string) (catalogue, error) {
	data, err := w.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	if !utf8.Valid(text) {
		return nil, errors.New("not UTF-8 text: save it as UTF-8")
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d: not JSON: %w", lineAt(syntax.Offset), syntax)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil, errors.New(`expected one JSON object, such as {"potion": {"max": 20}}`)
	}
	items := catalogue{}
	for decoder.More() {
		key, _ := decoder.Token() // the syntax has been checked
		item, offset := fmt.Sprint(key), decoder.InputOffset()
		if err := items.add(item, decoder); err != nil {
			return nil, fmt.Errorf("line %d: %.40q: %w", lineAt(offset), item, err)
		}
	}
	return items, items.check()
}

// add reads the rules of one item.
func (c catalogue) add(item string, decoder *json.Decoder) error {
	if c.has(item) {
		return errors.New("it is listed twice")
	}
	var rules itemRules
	err := decoder.Decode(&rules)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf(`expected rules such as {"max": 20, "bound": true}, found %.40s`, strings.TrimSuffix(mismatch.Value+" for "+mismatch.Field, " for "))
	}
	c[item] = rules
	return err
}

func (c catalogue) check() error {
	for _, item := range slices.Sorted(maps.Keys(c)) {
		if !isItemName(item) {
			return fmt.Errorf("an item's name has 1 to %d bytes, and %.40q has %d", maxItemBytes, item, len(item))
		}
		if most := c.most(item); most < 1 || most > MaxCount {
			return fmt.Errorf("the max of %q must be from 1 to %d, and is %d", item, int64(MaxCount), most)
		}
	}
	return nil
}

func (c catalogue) has(item string) bool {
	_, listed := c[item]
	return listed || c == nil
}

func (c catalogue) most(item string) int64 {
	if most := c[item].Max; most != nil {
		return *most
	}
	return MaxCount
}

func isItemName(item string) bool { return item != "" && len(item) <= maxItemBytes }
