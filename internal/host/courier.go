package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/internal/backoff"
	"github.com/gameserver/gameserver/internal/cluster"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/world"
	"github.com/gameserver/gameserver/internal/world/post"
)

const (
	// roundInterval bounds how late an alarm starts a world, and how long a letter
	// waits if its sender's node died before saying so.
	roundInterval = time.Second
	// maxWaking is how many worlds one node wakes at once.
	maxWaking = 64
)

// A courier wakes the worlds that have mail or an alarm, and starts them if need
// be. It carries nothing: a world reads its letters from the store, so waking one
// twice does no harm, and a wake that fails is made again in a later round.
type courier struct {
	host       *Host
	turns      chan struct{}
	complaints rate.Sometimes

	mu sync.Mutex
	// waking has the wakes under way, each with the summons that has come for it since, if any.
	waking map[wakeKey]*summons
	failed map[wakeKey]failure
	// oldest has, by kind, when the oldest letter that the last round found was sent. It is never edited.
	oldest map[string]time.Time
}

// A summons is why to wake a world. Nodes send it to each other.
type summons struct {
	World archive.WorldID `json:"world"`
	// Alarm is zero for mail.
	Alarm time.Time `json:"alarm,omitzero"`
	// Creates is set if the world may be created, with those Params.
	Creates bool            `json:"creates,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	// Seats is set for a reservation.
	Seats bool `json:"seats,omitempty"`
}

type wakeKey struct {
	world archive.WorldID
	alarm bool
}

type failure struct {
	count int
	until time.Time
}

func newCourier(h *Host) *courier {
	return &courier{host: h, turns: make(chan struct{}, maxWaking), complaints: rate.Sometimes{Interval: time.Minute}, waking: map[wakeKey]*summons{}, failed: map[wakeKey]failure{}}
}

// RefusesMail implements [world.Host].
func (h *Host) RefusesMail(kind, command string) *step.Error {
	k, err := h.Kind(kind)
	switch {
	case err != nil:
		return refusal.Of(err)
	case command != step.HostSeat:
		return k.Plan().RefusesWorldMail(command)
	case k.NoPlayers:
		return k.ErrNoPlayers()
	default:
		return nil
	}
}

// announce wakes the world that a stored letter is for. It does not block.
func (c *courier) announce(entry archive.Message) {
	var letter post.Letter
	_ = json.Unmarshal(entry.Body, &letter) // its world reports one that cannot be read
	kind, name, _ := post.Addressee(entry.ID)
	id := archive.WorldID{Kind: kind, Name: name}
	c.wake(summons{World: id, Creates: c.creates(kind, &letter), Params: letter.Params, Seats: letter.Command == step.HostSeat})
}

// creates reports whether a letter may create its world. Where only operators may, a
// reservation still does, as a transfer would, and so does a reply, whose hook must run.
func (c *courier) creates(kind string, letter *post.Letter) bool {
	k := c.host.kinds[kind]
	return k != nil && !letter.MustExist && (!k.AdminCreates || letter.Command == step.HostSeat || letter.Answers != nil)
}

func (c *courier) wake(s summons) {
	e := wakeKey{s.World, !s.Alarm.IsZero()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, underway := c.waking[e]; underway {
		c.waking[e] = &s
	} else if !c.host.options.Clock.Now().Before(c.failed[e].until) {
		c.waking[e] = nil
		go c.run(e, &s)
	}
}

func (c *courier) run(e wakeKey, s *summons) {
	for h := c.host; s != nil; {
		c.turns <- struct{}{}
		ctx, cancel := context.WithTimeout(h.ctx, world.JoinTimeout)
		_, err := h.peers.wake.AtOwner(ctx, *s, c.wakeHere)
		cancel()
		<-c.turns
		s = c.next(e, err)
	}
}

// next returns the summons that came while a wake ran, or ends the wake.
func (c *courier) next(e wakeKey, err error) (s *summons) {
	h := c.host
	c.mu.Lock()
	defer c.mu.Unlock()
	if count := c.failed[e].count + 1; err == nil || isPeerTrouble(err) {
		delete(c.failed, e)
	} else {
		c.failed[e] = failure{count, h.options.Clock.Now().Add(backoff.Doubling(roundInterval, time.Minute).After(count))}
		h.options.Logger.Warn("could not start a world for its mail or alarm, which waits", "world", e.world.String(), "error", err)
	}
	if s, c.waking[e] = c.waking[e], nil; s == nil || err != nil {
		delete(c.waking, e)
		return nil
	}
	return s
}

func (c *courier) wakeHere(ctx context.Context, s summons) (none struct{}, err error) {
	h := c.host
	if _, err := h.KindOf(s.World); err != nil {
		return none, err
	}
	start := world.Start{By: world.ByMail, Params: s.Params}
	if !s.Creates {
		start.MayCreate, start.NeedsSave = noSuchWorld(s.World), s.Seats || !s.Alarm.IsZero()
	}
	err = h.Use(ctx, s.World, start, func(w *world.World) error { return w.Wake(ctx, s.Alarm) })
	_, unloadable := errors.AsType[*refusal.LoadError](err)
	switch code := refusal.Code(err); {
	case code == step.CodeNotFound && !s.Alarm.IsZero():
		return none, h.options.Archive.Collection(post.Alarms).Delete(ctx, post.AlarmID(s.Alarm, s.World.String()))
	case code == step.CodeNotFound || s.Seats && (code == step.CodeTooManyWorlds || unloadable):
		return none, c.turnAway(ctx, s.World, refusal.Of(err))
	default:
		return none, err
	}
}

// turnAway refuses, as the writer of a world that cannot start, the letters that
// are not to wait for it: reservations, and those that may not create it. A letter
// to a world that has stored anything may have begun to run, but a reservation is
// done in one save or not at all.
func (c *courier) turnAway(ctx context.Context, id archive.WorldID, reason *step.Error) error {
	h := c.host
	return h.WithStore(cluster.Pin(ctx), id, func(ctx context.Context, stored *archive.World, running bool) error {
		if running {
			return nil
		}
		first := archive.Page{Prefix: post.WorldMailID(id.String(), ""), Limit: post.PageSize, Tolerant: true}
		page, err := h.options.Archive.Collection(post.WorldMail).List(ctx, first)
		now := h.options.Clock.Now()
		commit := &archive.Commit{At: now, Discard: stored.IsNew(), Expires: h.kinds[id.Kind].Expiry(now, false)}
		for _, entry := range page {
			var letter post.Letter
			_, _, letter.ID = post.Addressee(entry.ID)
			if json.Unmarshal(entry.Body, &letter) != nil {
				continue
			}
			refused := letter.Command == step.HostSeat
			if reason.Code == step.CodeNotFound {
				refused = (refused || stored.IsNew()) && !c.creates(id.Kind, &letter)
			}
			if !refused {
				continue
			}
			for _, e := range post.Conclude(id.String(), &letter, step.Outcome{Err: reason}, now) {
				commit.Postings = append(commit.Postings, e.Posting(""))
			}
		}
		if err == nil {
			err = stored.Commit(ctx, commit)
		}
		if err == nil {
			h.Posted(commit.Postings)
		}
		return err
	})
}
