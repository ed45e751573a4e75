package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An export file is {"format": 1, "items": [item, ...]}. It is written and read
// an item at a time.
const (
	fileFormat  = 1
	maxItemSize = 1 << 30
)

// item has exactly one field set.
type item struct {
	World      *worldItem      `json:"world,omitempty"`
	Profile    *profileItem    `json:"profile,omitempty"`
	Collection *collectionItem `json:"collection,omitempty"`
}

// In worlds and profiles, an absent part leaves what is stored, and an empty
// one replaces it.
type worldItem struct {
	Kind    string     `json:"kind"`
	Name    string     `json:"name"`
	Active  string     `json:"active,omitempty"`
	Expires time.Time  `json:"expires,omitzero"`
	Slots   []slotItem `json:"slots"`
	Ledger  []Row      `json:"ledger,omitzero"`
}

type slotItem struct {
	Slot    string          `json:"slot"`
	Tick    uint64          `json:"tick"`
	SavedAt time.Time       `json:"saved_at,omitzero"`
	Header  json.RawMessage `json:"header,omitempty"`
	Rows    []Row           `json:"rows"`
}

type profileItem struct {
	Group string    `json:"group"`
	User  string    `json:"user"`
	Rows  []Row     `json:"rows"`
	Mail  []Message `json:"mail,omitzero"`
}

// collectionItem is a page: a large collection has several.
type collectionItem struct {
	Name    string    `json:"name"`
	Entries []Message `json:"entries"`
}

func (w *worldItem) id() WorldID     { return WorldID{w.Kind, w.Name} }
func (p *profileItem) id() ProfileID { return ProfileID{p.Group, p.User} }

func (it item) place() place {
	switch {
	case it.World != nil:
		return it.World.id().place()
	case it.Profile != nil:
		return it.Profile.id().place()
	default:
		return collectionPlace(it.Collection.Name)
	}
}

// ErrBadFile matches every error in the content of a file to import.
var ErrBadFile = errors.New("not a valid export")

// readFile passes each valid item of an export to use.
func readFile(r io.Reader, use func(item) error) error {
	text := &io.LimitedReader{
		R: transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)),
		N: maxItemSize,
	}
	f := fileReader{text: text, json: json.NewDecoder(text), use: use}
	f.json.DisallowUnknownFields()
	err := f.readDocument()
	switch {
	case err == nil || f.useFailed:
		return err
	case text.N == 0:
		err = fmt.Errorf("an item is larger than %d bytes", maxItemSize)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is empty or cut short")
	}
	return fmt.Errorf("%w: %w", ErrBadFile, err)
}

type fileReader struct {
	text      *io.LimitedReader
	json      *json.Decoder
	use       func(item) error
	useFailed bool
}

func (f *fileReader) expect(delimiter json.Delim) error {
	token, err := f.json.Token()
	if err == nil && token != delimiter {
		return fmt.Errorf("found %.40q where %q belongs", fmt.Sprint(token), delimiter.String())
	}
	return err
}

func (f *fileReader) readDocument() error {
	if err := f.expect('{'); err != nil {
		return err
	}
	unread := map[any]func() error{"format": f.readFormat, "items": f.readItems}
	for f.json.More() {
		key, err := f.json.Token()
		if err != nil {
			return err
		}
		read := unread[key]
		if read == nil {
			return fmt.Errorf("unknown or repeated field %.40q", fmt.Sprint(key))
		}
		delete(unread, key)
		if err := read(); err != nil {
			return err
		}
	}
	if err := f.expect('}'); err != nil {
		return err
	}
	if len(unread) > 0 {
		return errors.New(`it needs both "format" and "items"`)
	}
	if _, err := f.json.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the closing brace")
	}
	return nil
}

func (f *fileReader) readFormat() error {
	var version int
	switch err := f.json.Decode(&version); {
	case err != nil:
		return fmt.Errorf("format: %w", err)
	case version > fileFormat:
		return fmt.Errorf("it was %w (%d; this server reads %d)", ErrNewerFormat, version, fileFormat)
	case version != fileFormat:
		return fmt.Errorf("there is no format %d", version)
	}
	return nil
}

func (f *fileReader) readItems() error {
	if err := f.expect('['); err != nil {
		return err
	}
	for n := 1; f.json.More(); n++ {
		f.text.N = maxItemSize
		var it item
		if err := f.json.Decode(&it); err != nil {
			return fmt.Errorf("item %d: %w", n, err)
		}
		if err := it.normalize(); err != nil {
			return fmt.Errorf("item %d: %w", n, err)
		}
		if err := f.use(it); err != nil {
			f.useFailed = true
			return err
		}
	}
	return f.expect(']')
}
