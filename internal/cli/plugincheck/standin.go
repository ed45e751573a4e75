package plugincheck

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
)

// A standIn has what the subject needs of another plugin. Its tables have a zero
// row for each member, and its commands give nothing. It is its own instance.
type standIn struct{ declared step.Declaration }

func standInsFor(subject *step.Declaration) (standIns []step.Plugin) {
	declarers := map[string]*step.Declaration{subject.Name: {}, step.HostName: {}}
	declarerOf := func(name string) *step.Declaration {
		plugin, _, _ := strings.Cut(name, ".")
		if declarers[plugin] == nil {
			added := &standIn{step.Declaration{Name: plugin}}
			standIns, declarers[plugin] = append(standIns, added), &added.declared
		}
		return declarers[plugin]
	}
	table := func(name string) *step.Table {
		d := declarerOf(name)
		if i := slices.IndexFunc(d.Tables, func(t step.Table) bool { return t.Name == name }); i >= 0 {
			return &d.Tables[i]
		}
		d.Tables = append(d.Tables, step.Table{Name: name, Audience: step.Shown, Version: 1})
		return &d.Tables[len(d.Tables)-1]
	}
	reads, positions := subject.Reads, cmp.Or(subject.Positions, subject.DefaultPositions)
	if positions == "" && slices.ContainsFunc(reads, func(r step.Read) bool { return r.Table == step.HostPositions }) {
		positions = subject.Name + "-stage.positions"
		declarerOf(positions).Positions = positions
	}
	if positions != "" {
		place, _ := schema.Compile[step.Place]() // it is three numbers
		reads = append(slices.Clip(reads), step.Read{Table: positions, Schema: place.Schema()})
	}
	for _, read := range reads {
		if read.Table == step.HostPositions {
			read.Table = positions
		}
		t := table(read.Table)
		for _, field := range read.Schema {
			if !slices.ContainsFunc(t.Schema, func(f schema.Field) bool { return strings.EqualFold(f.Name, field.Name) }) {
				t.Schema = append(t.Schema, field)
			}
		}
	}
	for _, name := range subject.Controls {
		table(name)
	}
	for _, name := range subject.Needs {
		d := declarerOf(name)
		d.Commands = append(d.Commands, step.Command{Name: name, Callers: step.ByPlugin})
	}
	return standIns
}

func (s *standIn) Step(_ uint64, in *step.Inbox) (*step.Outbox, error) {
	out := new(step.Outbox)
	for _, item := range in.Items {
		switch item.Kind {
		case step.Invoke:
			out.Results = append(out.Results, step.Result{})
		case step.Join, step.Leave:
			for i, table := range s.declared.Tables {
				zero, _, _ := table.Schema.FromJSON([]byte("{}")) // a valid schema has a zero row
				out.Writes = append(out.Writes, step.Write{Table: i, Key: item.Member.User, Owner: item.Member.User, Row: zero, Delete: item.Kind == step.Leave})
			}
		}
	}
	return out, nil
}

func (s *standIn) Declaration() *step.Declaration    { return &s.declared }
func (s *standIn) Open() step.Instance               { return s }
func (*standIn) Health() step.Health                 { return step.Up }
func (*standIn) Resume(uint64) (*step.Outbox, error) { return nil, step.ErrLost }
func (*standIn) Close()                              {}

func (*standIn) Migrate(context.Context, string, int, int, []json.RawMessage) ([]json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

func (*standIn) RunJob(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}
