package archive

import (
	"cmp"
	"context"

	"github.com/gameserver/gameserver/store"
)

// A Posting puts a message in a queue, or with a nil Body deletes it. The queue
// is the mailbox of To if that has a user, and otherwise Collection(Queue).
type Posting struct {
	Queue string
	To    ProfileID
	Message
}

func (p *Posting) place() place {
	if p.To.User != "" {
		return p.To.mailbox()
	}
	return collectionPlace(p.Queue)
}

// encodePostings makes one write for each queue. Of two with one id, the later counts.
func encodePostings(postings []Posting) (writes []store.Write, err error) {
	queues := map[string]records{}
	for _, p := range postings {
		to := p.place()
		var record []byte
		if p.Body != nil {
			record, err = sealRaw(p.ID, p.Body)
		}
		if err = cmp.Or(err, required("id", p.ID)); err != nil {
			return nil, to.refuse(err)
		}
		if queues[to.space] == nil {
			queues[to.space] = records{}
			writes = append(writes, store.Write{Space: to.space, Values: queues[to.space]})
		}
		queues[to.space][p.ID] = record
	}
	return writes, nil
}

// Post applies postings that go with no world's state, all or none.
func (a *Archive) Post(ctx context.Context, postings ...Posting) error {
	return a.postGuarded(ctx, nil, postings)
}

func (a *Archive) postGuarded(ctx context.Context, guards []store.Guard, postings []Posting) error {
	writes, err := encodePostings(postings)
	if err != nil || len(writes) == 0 {
		return err
	}
	return postings[0].place().failed(a.store.Commit(ctx, &store.Batch{Guards: guards, Writes: writes}))
}

// post adds postings to a world's write.
func (p *plan) post(postings []Posting) error {
	writes, err := encodePostings(postings)
	p.batch.Writes = append(p.batch.Writes, writes...)
	return err
}
