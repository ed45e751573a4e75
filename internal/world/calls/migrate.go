package calls

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/step"
)

// A single is a key as stored format 1 has it: one to a row.
type single struct {
	step.Receipt
	Value   json.RawMessage  `json:"value"`
	Err     *step.Error      `json:"error"`
	Expires time.Time        `json:"expires"`
	Rest    *step.StoredCall `json:"rest"`
}

// migrate moves such keys into pages. The next cut deletes their rows.
func (l *Ledger) migrate(rows []step.StoredRow, inProfile bool, now time.Time) error {
	singles := make([]single, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Value, &singles[i]); err != nil {
			return fmt.Errorf("idempotency key %q: %w", row.Key, err)
		}
		// Format 1 gave every caller the same lifetime.
		singles[i].Expires = singles[i].Expires.Add(lifetimeOf(&singles[i].Receipt) - KeyLifetime)
		l.note(row.Key, nil)
	}
	slices.SortFunc(singles, func(a, b single) int { return a.Expires.Compare(b.Expires) })
	for _, s := range singles {
		if now.Before(s.Expires) {
			e := &entry{Command: s.Command, Expires: s.Expires.Unix() + 1, Value: s.Value, Err: s.Err, Rest: s.Rest}
			l.add(l.book(bookName(&s.Receipt, inProfile), now), s.Key, e, now)
		}
	}
	return nil
}
