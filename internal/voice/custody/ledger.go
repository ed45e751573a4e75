// Package custody keeps track, in the store, of which node's disk has whose voice,
// so that an export and an erasure know of a node that is down.
//
// A folder of recordings has an id that outlasts its node. Before it takes a user's
// first file, its [Keeper] stores a claim on them. An erasure turns each claim that is
// not given up into an order to delete, which only that folder's keeper removes, and
// before it records the user again. So neither a clock nor what the user does next
// decides which files go. Claims and orders name a user by their pseudonym.
package custody

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/storage/archive"
)

// The collections. A claim is under PSEUDONYM/FOLDER, and an order under FOLDER/PSEUDONYM.
const (
	ClaimsName = "voice.claims"
	OrdersName = "voice.orders"
)

const pageSize = 256

// A Claim says that a folder has recordings of a user. Its JSON is stored, also as an order.
type Claim struct {
	Folder string `json:"folder"`
	// Node is the one that had the folder when the claim was made.
	Node string `json:"node"`
	// Until is a time by which the files have expired.
	Until time.Time `json:"until"`
}

// Ledger is a cluster's claims and orders. Any node can use it, with or without voice.
type Ledger struct {
	archive        *archive.Archive
	claims, orders *archive.Collection
}

// NewLedger reads nothing.
func NewLedger(a *archive.Archive) Ledger {
	return Ledger{a, a.Collection(ClaimsName), a.Collection(OrdersName)}
}

func claimKey(pseudonym, folder string) string { return pseudonym + "/" + folder }
func orderKey(pseudonym, folder string) string { return folder + "/" + pseudonym }

func decode(m archive.Message) (claim Claim, _ error) {
	if err := json.Unmarshal(m.Body, &claim); err != nil {
		return claim, fmt.Errorf("decode the claim %s: %w", m.ID, err)
	}
	return claim, nil
}

// ClaimsOn gives the claims on a user.
func (l Ledger) ClaimsOn(ctx context.Context, user string) ([]Claim, error) {
	stored, err := l.claims.List(ctx, archive.Page{Prefix: claimKey(mention.Pseudonym(user), "")})
	claims := make([]Claim, len(stored))
	for i, m := range stored {
		if claims[i], err = decode(m); err != nil {
			return nil, err
		}
	}
	return claims, err
}

// OrderDeletion turns the claims on a user into orders, and reports whether there were any.
func (l Ledger) OrderDeletion(ctx context.Context, user string) (bool, error) {
	claims, err := l.ClaimsOn(ctx, user)
	if err != nil {
		return false, err
	}
	var postings []archive.Posting
	pseudonym := mention.Pseudonym(user)
	for _, claim := range claims {
		postings = append(postings, l.claims.Deletion(claimKey(pseudonym, claim.Folder)), l.orders.Posting(orderKey(pseudonym, claim.Folder), claim))
	}
	return len(claims) > 0, l.archive.Post(ctx, postings...)
}

// Orders gives, by user, those that are not yet carried out.
func (l Ledger) Orders(ctx context.Context, users []string) (map[string][]Claim, error) {
	named, orders := byPseudonym(users), map[string][]Claim{}
	for page, err := range l.orders.Pages(ctx, archive.Page{Limit: pageSize}) {
		if err != nil {
			return orders, err
		}
		for _, m := range page {
			_, pseudonym, _ := strings.Cut(m.ID, "/")
			if user, wanted := named[pseudonym]; wanted {
				claim, err := decode(m)
				if err != nil {
					return orders, err
				}
				orders[user] = append(orders[user], claim)
			}
		}
	}
	return orders, nil
}

func byPseudonym(users []string) map[string]string {
	named := map[string]string{}
	for _, user := range users {
		named[mention.Pseudonym(user)] = user
	}
	return named
}

// prune forgets the folders that have not come back before their files expired.
func (l Ledger) prune(ctx context.Context) error {
	past := l.archive.LongPast()
	for _, c := range []*archive.Collection{l.claims, l.orders} {
		_, err := c.DeleteFunc(ctx, archive.Page{Limit: pageSize, Tolerant: true}, func(m archive.Message) bool {
			claim, err := decode(m)
			return err == nil && claim.Until.Before(past)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
