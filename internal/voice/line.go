package voice

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/gameserver/gameserver/internal/step"
)

// request is the data of a client's voice frame.
type request struct {
	// ID is the client's number for an offer, and comes back in all that is said of it.
	ID      uint64 `json:"id"`
	Offer   string `json:"offer"`
	Consent *bool  `json:"consent"`
	Stop    bool   `json:"stop"`
}

// reply is the data of the server's.
type reply struct {
	ID     uint64   `json:"id"`
	Answer string   `json:"answer,omitempty"`
	Status *status  `json:"status,omitempty"`
	Error  *refusal `json:"error,omitempty"`
}

type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// A line is the signalling of one game connection. It has at most one peer.
type line struct {
	room     *Room
	user     string
	send     func(data []byte)
	consents atomic.Bool

	mu   sync.Mutex
	peer *peer
	// offer waits to be answered, if answering is set. A later one takes its place.
	offer             *request
	answering, hungUp bool
	// turn counts the offers and stops, so that a late answer can tell that it is stale.
	turn uint64
}

// Connect gives a member's game connection the room's voice. Any goroutine may call signal,
// with the data of a voice frame. send gets that of the replies, and must not block.
// signal reports whether the player may now be recorded, as their withdrawal must then not wait for a tick.
func (r *Room) Connect(user string, send func(data []byte)) (signal func(data []byte) (urgent bool), hangUp func()) {
	l := &line{room: r, user: user, send: send}
	signal = func(data []byte) bool {
		l.signal(data)
		return r.hub.options.Tapes != nil && l.consents.Load()
	}
	return signal, func() { l.replace(nil, true) }
}

func (l *line) refuse(id uint64, err *step.Error) {
	l.send(encode(reply{ID: id, Error: &refusal{err.Code, err.Message}}))
}

func (l *line) signal(data []byte) {
	var in request
	if err := json.Unmarshal(data, &in); err != nil || in.Offer == "" && in.Consent == nil && !in.Stop {
		l.refuse(in.ID, step.Errorf(step.CodeBadFrame, `a voice frame's data is {"id","offer"}, {"consent"} or {"stop"}`))
		return
	}
	if in.Consent != nil {
		l.consents.Store(*in.Consent)
		l.mu.Lock()
		p := l.peer
		l.mu.Unlock()
		if p != nil {
			l.room.refresh(p)
		}
	}
	switch {
	case in.Stop:
		l.replace(nil, false)
	case in.Offer == "":
	case !l.room.hub.offers.AllowKey(l.user):
		l.refuse(in.ID, step.Errorf(step.CodeRateLimited, "a player may make %d voice offer a second, after the first %d", offersPerSecond, offerBurst))
	default:
		l.replace(&in, false)
	}
}

// replace closes the peer, and has the offer answered if there is one.
func (l *line) replace(offer *request, hangUp bool) {
	l.mu.Lock()
	old := l.peer
	l.peer, l.offer, l.turn, l.hungUp = nil, offer, l.turn+1, l.hungUp || hangUp
	if offer != nil && !l.hungUp && !l.answering {
		l.answering = true
		l.room.hub.running.Go(l.answerOffers)
	}
	l.mu.Unlock()
	if old != nil {
		old.close()
	}
}

func (l *line) answerOffers() {
	for l.answerNext() {
	}
}

// answerNext reports false if no offer waits.
func (l *line) answerNext() bool {
	l.room.hub.answering.Lock()
	defer l.room.hub.answering.Unlock()
	l.mu.Lock()
	offer, turn := l.offer, l.turn
	l.offer, l.answering = nil, offer != nil && !l.hungUp
	if !l.answering {
		l.mu.Unlock()
		return false
	}
	l.mu.Unlock()

	p, answer, err := newPeer(l, offer)
	if err != nil {
		l.refuse(offer.ID, step.Errorf(step.CodeBadInput, "the offer cannot be answered: %.200v", err))
		return true
	}
	l.mu.Lock()
	current := l.turn == turn
	if current {
		l.peer = p
	}
	l.mu.Unlock()
	if current {
		l.send(encode(reply{ID: offer.ID, Answer: answer}))
	} else {
		p.close()
	}
	return true
}
