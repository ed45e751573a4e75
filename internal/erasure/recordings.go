package erasure

import (
	"context"

	"github.com/gameserver/gameserver/internal/voice/custody"
)

// orderRecordingsDeleted is for the nodes that this pass has not reached. The
// others gave up their claims as it began.
func (p *pass) orderRecordingsDeleted(ctx context.Context) error {
	for _, u := range p.users {
		ordered, err := custody.NewLedger(p.archive).OrderDeletion(ctx, u.ID)
		if err != nil {
			return err
		} else if ordered {
			p.changed(u, "voice recordings")
		}
	}
	return nil
}

func (p *pass) reportRecordings(ctx context.Context) error {
	orders, err := custody.NewLedger(p.archive).Orders(ctx, p.ids)
	for _, u := range p.users {
		for _, claim := range orders[u.ID] {
			p.remains(u, "voice recordings on node "+claim.Node, "the node is down or has no webrtc, and deletes them as it next starts with voice")
		}
	}
	return err
}
