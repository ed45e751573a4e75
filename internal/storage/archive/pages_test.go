package archive

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/faulty"
)

func TestPagesCoverASelectionOnce(t *testing.T) {
	s := faulty.New(memstore.New())
	c := New(s).Collection("list")
	for _, key := range []string{"a", "b1", "b2", "b3", "b4", "c"} {
		testkit.OK(t, c.Put(t.Context(), key, 1))
	}
	walk := func(first Page) string {
		var pages [][]string
		for messages, err := range c.Pages(t.Context(), first) {
			testkit.OK(t, err)
			var keys []string
			for _, m := range messages {
				keys = append(keys, m.ID)
			}
			pages = append(pages, keys)
		}
		return fmt.Sprint(pages)
	}
	testkit.Equal(t, walk(Page{Prefix: "b", Limit: 2}), "[[b1 b2] [b3 b4]]")
	testkit.Equal(t, walk(Page{After: "b3", Limit: 2, Reverse: true}), "[[b2 b1] [a]]")
	testkit.Equal(t, walk(Page{Prefix: "d", Limit: 2}), "[]")

	testkit.Equal(t, testkit.Must(c.DeleteFunc(t.Context(), Page{Prefix: "b", Limit: 2}, func(m Message) bool { return m.ID != "b3" })), 3)
	testkit.Equal(t, walk(Page{}), "[[a b3 c]]")
	diskFull := errors.New("disk full")
	s.Fail(diskFull)
	if deleted, err := c.DeleteFunc(t.Context(), Page{Limit: 2}, func(Message) bool { return true }); deleted != 0 || !errors.Is(err, diskFull) {
		t.Errorf("a failing store gave %d, %v", deleted, err)
	}
}
