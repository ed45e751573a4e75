package recording

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/engine"
)

// Options says how to replay.
type Options struct {
	// Plan has the recording's plugins, set up for TickRate.
	Plan     *engine.Plan
	TickRate int
	// Replan sets them up anew for a segment whose live settings, by plugin, are not the last one's.
	Replan func(settings map[string]json.RawMessage) (*engine.Plan, error)
	// Segment, if not 0, is the only one to play, counting from 1.
	Segment int
	// StateAt or else InputsAt, if set, ends the replay once that tick is over.
	StateAt, InputsAt *uint64
}

// Report says how far a replay got.
type Report struct {
	// Ticks and Segments count those played, and LastTick is where the world stood.
	Ticks, Segments int
	LastTick        uint64
	// End is why the recording ended. It is empty if the file is cut short, or was not read to its end.
	End string
	// Tables is the world at [Options.StateAt], by table and key, if it got there.
	Tables map[string]map[string]json.RawMessage
	// Inputs is what reached the plugins at [Options.InputsAt], in order. It is nil unless the replay got there.
	Inputs []Input
}

// Replay runs the rest of the recording. If the world does not do as it did,
// the error is a [*difference]. The report holds whatever the error.
func (r *Reader) Replay(ctx context.Context, options Options) (report Report, err error) {
	run := &replay{Options: options}
	defer run.close()
	// The engine trusts its caller. Checksums have passed, so only a file that
	// no server wrote can break that trust; plugins' own panics never get here.
	defer func() {
		if cause := recover(); cause != nil {
			report, err = run.report, r.damaged(fmt.Sprint("a step makes no sense: ", cause))
		}
	}()
	err = run.all(ctx, r)
	reached := run.atWantedTick()
	if reached && run.StateAt != nil {
		run.report.Tables = tablesOf(run.engine)
	} else if reached && run.report.Inputs == nil {
		run.report.Inputs = []Input{}
	}
	switch {
	case err != nil:
	case run.report.Segments == 0:
		err = fmt.Errorf("there is no segment %d: the last is %d", options.Segment, run.segment)
	case run.wantedTick() != nil && !reached:
		err = fmt.Errorf("tick %d is not in the recording, which starts at tick %d and ends at tick %d", *run.wantedTick(), run.firstTick, run.report.LastTick)
	}
	return run.report, err
}

type replay struct {
	Options
	player
	report    Report
	segment   int
	firstTick uint64
	// settings are those of the plan.
	settings map[string]json.RawMessage
}

func (run *replay) wantedTick() *uint64 { return cmp.Or(run.StateAt, run.InputsAt) }

// atWantedTick also holds in a segment that began with that tick's inputs still waiting.
func (run *replay) atWantedTick() bool {
	return run.wantedTick() != nil && run.engine != nil && (run.engine.Tick() == *run.wantedTick() || run.report.Inputs != nil)
}

// endsTick reports whether a turn is past the tick that the world is at. After a
// reload, more inputs can come in the same tick.
func (run *replay) endsTick(turn *engine.Turn) bool {
	return turn.Advance || turn.Start != nil && (run.StateAt != nil || turn.Start.Header.Tick != run.engine.Tick())
}

func (run *replay) all(ctx context.Context, r *Reader) error {
	for ctx.Err() == nil {
		turn, err := r.next()
		if run.report.End = r.end; turn == nil {
			return err
		}
		if run.atWantedTick() && run.endsTick(turn) {
			return nil
		}
		if turn.Start != nil {
			run.segment++
		}
		if run.Segment == 0 || run.Segment == run.segment {
			if err := run.one(ctx, turn); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (run *replay) one(ctx context.Context, turn *engine.Turn) error {
	if start := turn.Start; start != nil {
		if start.TickRate != run.TickRate {
			return fmt.Errorf("it was recorded at a tick rate of %d, and cannot be replayed at %d", start.TickRate, run.TickRate)
		}
		if run.report.Segments++; run.report.Segments == 1 {
			run.firstTick = start.Header.Tick
		}
		if err := run.beginSegment(ctx, start); err != nil {
			return run.inSegment(err)
		}
		if run.InputsAt != nil {
			run.watchInputs()
		}
	}
	got, err := run.play(ctx, turn)
	if err != nil {
		return run.inSegment(err)
	}
	if run.report.LastTick = run.engine.Tick(); turn.Advance {
		run.report.Ticks++
	}
	if d := run.compare(turn, got); d != nil {
		return run.inSegment(d)
	}
	return nil
}

func (run *replay) beginSegment(ctx context.Context, start *engine.Start) (err error) {
	if !maps.EqualFunc(run.settings, start.Settings, slices.Equal) {
		run.close()
		if run.Plan, err = run.Replan(start.Settings); err != nil {
			return fmt.Errorf("with the live settings that were recorded: %w", err)
		}
		run.settings = start.Settings
	}
	return run.begin(ctx, run.Plan, start)
}

func (run *replay) inSegment(err error) error {
	if run.segment == 1 {
		return err
	}
	return fmt.Errorf("segment %d: %w", run.segment, err)
}

func tablesOf(e *engine.Engine) map[string]map[string]json.RawMessage {
	tables := map[string]map[string]json.RawMessage{}
	for _, t := range e.Plan.Tables {
		tables[t.Name] = map[string]json.RawMessage{}
		for row := range e.Table(t).All() {
			tables[t.Name][row.Key] = t.Schema.AppendJSON(nil, row.Data, schema.Whole)
		}
	}
	return tables
}
