package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/store"
)

// manifest lists what a world has saved, so that the loss of a whole slot or
// ledger is noticed. It is stored twice, and either copy will do.
type manifest struct {
	Active  string    `json:"active"`
	Slots   []string  `json:"slots,omitempty"` // sorted
	Ledger  bool      `json:"ledger,omitempty"`
	Expires time.Time `json:"expires,omitzero"`

	stored bool
}

const manifestKey, manifestCopyKey = "manifest", "manifest.copy"

func (m manifest) has(slot string) bool { return slices.Contains(m.Slots, slot) }

// list adds or removes a slot, leaving copies of m as they were.
func (m *manifest) list(slot string, present bool) {
	m.Slots = slices.DeleteFunc(slices.Clone(m.Slots), func(name string) bool { return name == slot })
	if present {
		m.Slots = append(m.Slots, slot)
		slices.Sort(m.Slots)
	}
}

func (m manifest) sameContent(other manifest) bool {
	return m.Active == other.Active && m.Ledger == other.Ledger && slices.Equal(m.Slots, other.Slots)
}

func (m manifest) write(id WorldID) (store.Write, error) {
	payload, err := marshal(m)
	return store.Write{Space: id.place().space, Values: records{
		manifestKey:     seal(manifestKey, payload),
		manifestCopyKey: seal(manifestCopyKey, payload),
	}}, err
}

func (a *Archive) readManifest(ctx context.Context, id WorldID) (manifest, error) {
	stored, err := a.readRecords(ctx, id.place())
	if err != nil {
		return manifest{}, err
	}
	if len(stored) == 0 {
		slots, err := directory{a}.slotSpaces(ctx, id)
		if err != nil || len(slots) == 0 {
			return manifest{Active: DefaultSlot}, err
		}
		// The world's first commit may have come between the two reads.
		if stored, err = a.readRecords(ctx, id.place()); err != nil {
			return manifest{}, err
		} else if len(stored) == 0 {
			return manifest{}, id.place().damaged(errors.New("it has slots, but its manifest is missing"))
		}
	}
	var damage error
	for _, key := range []string{manifestKey, manifestCopyKey} {
		m := manifest{stored: true}
		err := unsealJSON(key, stored[key], &m)
		if err == nil {
			return m, nil
		}
		if damage = cmp.Or(damage, err); errors.Is(err, ErrNewerFormat) {
			break
		}
	}
	return manifest{}, id.place().damaged(damage)
}

func (d directory) slotSpaces(ctx context.Context, id WorldID) ([]string, error) {
	spaces, err := d.archive.store.Spaces(ctx, store.Prefix(id.slot("").space))
	if err != nil {
		return nil, fmt.Errorf("list the slots of world %s: %w", id, err)
	}
	return spaces, nil
}

// names lists the spaces of a family, each as the parts after the family's
// name. The pattern gives those parts; from the first empty one on, any will do.
func (d directory) names(ctx context.Context, family string, pattern ...string) ([][]string, error) {
	prefix, wild := []string{family}, slices.Index(pattern, "")
	if wild < 0 {
		prefix = append(prefix, pattern...)
	} else {
		prefix = append(prefix, pattern[:wild+1]...)
	}
	spaces, err := d.archive.store.Spaces(ctx, store.Prefix(join(prefix...)))
	if err != nil {
		return nil, fmt.Errorf("list %s records: %w", family, err)
	}
	var names [][]string
	for _, space := range spaces {
		parts, err := split(space, 1+len(pattern))
		if err != nil {
			return nil, err
		}
		if wild >= 0 || slices.Equal(parts, prefix) {
			names = append(names, parts[1:])
		}
	}
	slices.SortFunc(names, slices.Compare)
	return names, nil
}

// WorldsAfter is a page of the saved worlds of a kind, or of all if kind is
// empty. Their order is the store's, and after is the last of the page before.
func (a *Archive) WorldsAfter(ctx context.Context, kind string, after WorldID, limit int) ([]WorldID, error) {
	r := store.Prefix(join(worldSpaces, ""))
	if kind != "" {
		r = store.Prefix(join(worldSpaces, kind, ""))
	}
	if r.Limit = limit; after != (WorldID{}) {
		r.From = max(r.From, after.place().space+"\x00")
	}
	spaces, err := a.store.Spaces(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("list the saved worlds: %w", err)
	}
	ids := make([]WorldID, len(spaces))
	for i, space := range spaces {
		parts, err := split(space, 3)
		if err != nil {
			return nil, err
		}
		ids[i] = WorldID{parts[1], parts[2]}
	}
	return ids, nil
}

// Exists reports whether a world has saved something, readable or not.
func (a *Archive) Exists(ctx context.Context, id WorldID) (bool, error) {
	m, err := a.readManifest(ctx, id)
	if isDamaged(err) {
		return true, nil
	}
	return m.stored, err
}

// Slots lists a world's slots by name, without their previous copies.
func (a *Archive) Slots(ctx context.Context, id WorldID) ([]SlotInfo, error) {
	m, err := a.readManifest(ctx, id)
	if err != nil {
		return nil, err
	}
	var infos []SlotInfo
	for _, slot := range m.Slots {
		record, err := store.Get(ctx, a.store, id.slot(slot).space, headerKey)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", id.slot(slot).what, err)
		}
		info := SlotInfo{Slot: slot, Active: slot == m.Active}
		var h header
		if record == nil {
			info.Damage = "its header is missing"
		} else if err := unsealJSON(headerKey, record, &h); err != nil {
			info.Damage = err.Error()
		}
		info.Tick, info.SavedAt, info.Rows = h.Tick, h.SavedAt, h.Rows
		infos = append(infos, info)
	}
	return infos, nil
}
