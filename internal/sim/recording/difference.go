package recording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
)

// difference is the first thing that a world did otherwise the second time.
type difference struct {
	Tick   uint64
	Plugin string
	// Table and Key are empty unless a row differs.
	Table, Key string
	What       string
}

func (d *difference) Error() string {
	place := fmt.Sprintf("tick %d, plugin %s", d.Tick, d.Plugin)
	if d.Table != "" {
		place += fmt.Sprintf(", table %s, key %q", d.Table, d.Key)
	}
	return place + ": " + d.What
}

// compare gives the difference of the earliest plugin that has one, since later
// ones may only follow from it, or nil.
func (p *player) compare(want, got *engine.Turn) *difference {
	if slices.Equal(want.Effects, got.Effects) && slices.EqualFunc(want.Rows, got.Rows, p.sameMark) {
		return nil
	}
	wantRows := rowHashes(want.Rows, func(i int) string { return p.start.Tables[i] })
	gotRows := rowHashes(got.Rows, func(i int) string { return p.engine.Plan.Tables[i].Name })
	for i, plugin := range p.engine.Plan.Plugins {
		d := p.compareCrashes(i, want, got)
		if d == nil {
			d = p.compareRows(plugin.Name, wantRows, gotRows)
		}
		if d == nil {
			d = compareEffects(i, want, got)
		}
		if d != nil {
			d.Tick, d.Plugin = p.engine.Tick(), plugin.Name
			if was := p.start.Versions[i]; was != plugin.Version {
				d.What += fmt.Sprintf(" (the plugin was at version %q, and is now at %q)", was, plugin.Version)
			}
			d.What += p.changedFiles()
			return d
		}
	}
	return nil
}

// changedFiles names the files that the plugins read differently from when they were recorded.
func (p *player) changedFiles() (text string) {
	for _, plugin := range p.engine.Plan.Plugins {
		recorded := p.start.Files[plugin.Name]
		for _, path := range slices.Sorted(maps.Keys(recorded)) {
			if now := plugin.Files[path]; now != recorded[path] {
				text += fmt.Sprintf("; plugin %s had read %q with the SHA-256 %s, and now has %s", plugin.Name, path, recorded[path], cmp.Or(now, "not read it"))
			}
		}
	}
	return text
}

func (p *player) sameMark(want, got engine.RowMark) bool {
	return want.Hash == got.Hash && want.Key == got.Key && p.start.Tables[want.Table] == p.engine.Plan.Tables[got.Table].Name
}

type rowName struct{ table, key string }

// rowHashes keeps each row's last mark: the order of writes means nothing.
func rowHashes(marks []engine.RowMark, tableName func(int) string) map[rowName]uint32 {
	hashes := make(map[rowName]uint32, len(marks))
	for _, mark := range marks {
		hashes[rowName{tableName(mark.Table), mark.Key}] = mark.Hash
	}
	return hashes
}

func (p *player) compareRows(plugin string, want, got map[rowName]uint32) *difference {
	names := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))
	names = slices.DeleteFunc(names, func(name rowName) bool {
		return !strings.HasPrefix(name.table, plugin+".") || want[name] == got[name] && fate(want, name) == fate(got, name)
	})
	if len(names) == 0 {
		return nil
	}
	name := slices.MinFunc(names, func(a, b rowName) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.key, b.key)) })
	d := &difference{Table: name.table, Key: name.key, What: "the row was written with another value"}
	if was, is := fate(want, name), fate(got, name); was != is {
		d.What = fmt.Sprintf("the row was %s the first time, and %s now", was, is)
	}
	if t := p.engine.Plan.Table(name.table); t != nil {
		if row := p.engine.Table(t).Get(name.key); row != nil {
			d.What += fmt.Sprintf("; it is now %.300s", t.Schema.AppendJSON(nil, row.Data, schema.Whole))
		}
	}
	return d
}

func fate(hashes map[rowName]uint32, name rowName) string {
	switch hash, marked := hashes[name]; {
	case !marked:
		return "left alone"
	case hash == 0:
		return "deleted"
	default:
		return "written"
	}
}

func hashesOf(turn *engine.Turn, plugin int, part engine.Part) (hashes []uint32) {
	for _, effect := range turn.Effects {
		if effect.Plugin == plugin && effect.Part == part {
			hashes = append(hashes, effect.Hash)
		}
	}
	return hashes
}

func (p *player) compareCrashes(plugin int, want, got *engine.Turn) *difference {
	was, is := len(hashesOf(want, plugin, engine.Crashes)), len(hashesOf(got, plugin, engine.Crashes))
	if was == is {
		return nil
	}
	d := &difference{What: fmt.Sprintf("its crashes in this step were %d, and are now %d", was, is)}
	for _, incident := range p.incidents {
		if incident.Plugin == p.start.Plugins[plugin] && incident.Fault != nil {
			d.What += ": " + incident.Fault.Cause
			break
		}
	}
	return d
}

func compareEffects(plugin int, want, got *engine.Turn) *difference {
	for part, what := range []string{
		engine.Results: "a command's result differs", engine.Events: "its events differ",
		engine.Messages: "its messages to players differ", engine.Calls: "its calls differ",
		engine.Shows: "the rows that it shows and hides differ", engine.Random: "its use of the random stream differs",
	} {
		if !slices.Equal(hashesOf(want, plugin, engine.Part(part)), hashesOf(got, plugin, engine.Part(part))) {
			return &difference{What: what}
		}
	}
	return nil
}
