package engine

import (
	"cmp"
	"container/heap"
	"encoding/binary"

	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
)

// timers indexes the rows of a plugin's timer tables, or of its alarm tables, by when they are due.
type timers struct {
	heap  []*timer
	byRow map[*replica.Row]*timer
	// saved counts those that are saved with the world.
	saved int
}

type timer struct {
	due   int64
	table *Table
	row   *replica.Row
	place int
}

func (ts *timers) set(table *Table, row *replica.Row) {
	ts.cancel(row)
	if ts.byRow == nil {
		ts.byRow = map[*replica.Row]*timer{}
	}
	due, _ := binary.Varint(row.Data)
	ts.byRow[row] = &timer{due: due, table: table, row: row}
	heap.Push(ts, ts.byRow[row])
	if table.InWorldSave() {
		ts.saved++
	}
}

func (ts *timers) cancel(row *replica.Row) {
	if t := ts.byRow[row]; t != nil {
		heap.Remove(ts, t.place)
		delete(ts.byRow, row)
		if t.table.InWorldSave() {
			ts.saved--
		}
	}
}

// first is when the earliest is due.
func (ts *timers) first() (due int64, ok bool) {
	if len(ts.heap) == 0 {
		return 0, false
	}
	return ts.heap[0].due, true
}

// timersOf is nil for a table that is neither of timers nor of alarms.
func (s *slot) timersOf(t *Table) *timers {
	switch t.Role {
	case step.Timers:
		return &s.timers
	case step.Alarms:
		return &s.alarms
	default:
		return nil
	}
}

// appendDue turns the timers that are due into items, earliest first.
func (ts *timers) appendDue(items []step.Item, now int64) []step.Item {
	for len(ts.heap) > 0 && ts.heap[0].due <= now {
		t := ts.heap[0]
		items = append(items, step.Item{Kind: step.Timer, Name: t.table.Name, Key: t.row.Key})
		ts.cancel(t.row)
	}
	return items
}

func (ts *timers) Len() int { return len(ts.heap) }

func (ts *timers) Less(i, j int) bool {
	a, b := ts.heap[i], ts.heap[j]
	return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.table.index, b.table.index), cmp.Compare(a.row.Key, b.row.Key)) < 0
}

func (ts *timers) Swap(i, j int) {
	ts.heap[i], ts.heap[j] = ts.heap[j], ts.heap[i]
	ts.heap[i].place, ts.heap[j].place = i, j
}

func (ts *timers) Push(x any) {
	t, _ := x.(*timer)
	t.place, ts.heap = len(ts.heap), append(ts.heap, t)
}

func (ts *timers) Pop() any {
	last := len(ts.heap) - 1
	t := ts.heap[last]
	ts.heap[last], ts.heap = nil, ts.heap[:last]
	return t
}
