package host

import (
	"runtime"
	"slices"
	"time"

	"github.com/gameserver/gameserver/internal/sim/engine"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/wire"
)

func (w *World) tick() {
	began := w.now()
	w.mailbox.runWaiting(false)
	w.expireWaits(began)
	if w.stopping != "" || !w.keepTenure(began) {
		return
	}
	w.tendSeats(began)
	w.advance(!w.paused)
	w.stopIfIdle(began)

	took := w.now().Sub(began)
	w.watch.ticks, w.watch.tickTime = w.watch.ticks+1, w.watch.tickTime+took
	w.kind.metrics.observeTick(took, w.received.Swap(0))
}

// advance steps the plugins, with a tick passing if timePasses, and sends the outcome.
func (w *World) advance(timePasses bool) {
	if timePasses {
		for _, st := range w.seated {
			if input := st.controls.take(st.sessions); input != nil {
				w.engine.SetInput(st.user, input)
			}
		}
	}
	out := w.engine.Step(timePasses)
	w.absorb(&out)
}

// finishCommands runs what waits for the next tick, so that a player who is
// about to be removed gets their results. It must not be called within a step.
func (w *World) finishCommands() {
	if len(w.calls.waiting) > 0 && w.stopping == "" && w.tenured() && !w.engine.Idle() {
		w.advance(false)
	}
}

// absorb acts on a step's output. State goes out first, so that no event or
// result is ahead of it.
func (w *World) absorb(out *engine.Output) {
	w.record()
	for _, user := range out.Joined {
		w.settleJoin(user)
	}
	w.sendState()
	for _, message := range out.Messages {
		w.sendEvent(message)
	}
	// A durable command must wait for what it has given the store, but be
	// answered before a kick that it has asked for.
	for _, request := range out.Requests {
		if isStored(request) {
			w.serve(request)
		}
	}
	for _, answer := range out.Answers {
		w.answer(answer)
	}
	for _, request := range out.Requests {
		if !isStored(request) {
			w.serve(request)
		}
	}
	for _, departure := range out.Left {
		w.depart(departure)
	}
	for _, incident := range out.Incidents {
		w.complain(incident)
	}
	if len(out.Incidents) > 0 || len(w.Failures()) > 0 {
		w.failures.Store(new(w.engine.Failures()))
	}
	w.queueJobs(out.Jobs)
	w.lobby.update(func() { w.lobby.listing = w.engine.Listing() })
}

// resyncInterval is the least time between the baselines that a client asks for.
const resyncInterval = 200 * time.Millisecond

// maxDirectWrites is how many players' sockets a tick writes by itself, in a few
// milliseconds. A larger world gains more from using other cores than it pays
// for waking them.
const maxDirectWrites = 256

func (w *World) sendState() {
	acked := false
	if w.engine.InputsApplied() {
		for _, st := range w.seated {
			for _, s := range st.sessions {
				acked, s.ack = acked || s.ack != s.given, s.given
			}
		}
	}
	w.engine.Tables.Commit(w.engine.Tick(), acked)
	w.handsOffWrites = len(w.seated) > maxDirectWrites && runtime.GOMAXPROCS(0) > 1
	sent := 0
	for _, st := range w.seated {
		if st.state == playing {
			for _, s := range st.sessions {
				sent += w.sendStateTo(s)
			}
		}
	}
	w.kind.metrics.sent.Add(float64(sent))
}

func (w *World) sendStateTo(s *session) (bytes int) {
	if s.wantsResync.Load() && !w.now().Before(s.resyncAt) {
		s.wantsResync.Store(false)
		s.resyncAt = w.now().Add(resyncInterval)
		w.fallBehind(s)
	}
	if s.behind {
		return w.sendBaseline(s)
	}
	diff := s.feed.Diff(s.ack)
	// A client that keeps up still has a burst of catch-up ticks to absorb.
	if diff != nil && !s.out.sendDiff(diff, 2*int(maxCatchUp(int64(w.kind.TickRate)))+2, w.handsOffWrites) {
		w.fallBehind(s)
		return 0
	}
	return len(diff)
}

// fallBehind stops a session's diffs until it has had a new baseline.
func (w *World) fallBehind(s *session) {
	if s.feed != nil {
		s.feed.Close()
		w.kind.metrics.resyncs.Inc()
	}
	s.feed, s.behind = nil, true
	s.out.makeStale()
}

func (w *World) sendBaseline(s *session) (bytes int) {
	if !s.out.canTakeBaseline() {
		return 0
	}
	encoding := replica.JSON
	if s.binary {
		encoding = replica.Binary
	}
	var welcome []byte
	if !s.welcomed {
		welcome = wire.Welcome(s.user, w.ID.Kind, w.ID.Name, w.kind.TickRate)
		s.welcomed = true
		s.joined <- nil
	}
	s.feed, s.behind = w.engine.Tables.Watch(s.user, encoding), false
	baseline := s.feed.Baseline(s.ack)
	s.out.sendBaseline(welcome, baseline)
	if welcome != nil && w.paused {
		s.send(pauseFrame(true))
	}
	return len(baseline)
}

func (w *World) sendEvent(message step.Message) {
	frame, sent := wire.Event(message.Name, message.Data), 0
	send := func(st *seat) {
		if st != nil && st.inEngine() {
			for _, s := range st.sessions {
				s.send(frame)
				sent += len(frame)
			}
		}
	}
	if len(message.Users) == 0 {
		for _, st := range w.seated {
			send(st)
		}
	}
	slices.Sort(message.Users)
	for _, user := range slices.Compact(message.Users) {
		send(w.seats[user])
	}
	w.kind.metrics.sent.Add(float64(sent))
}

func (w *World) stopIfIdle(now time.Time) {
	switch {
	case len(w.seats) > 0 || w.paused || len(w.calls.waiting) > 0 || len(w.saver.slotOps) > 0:
		w.idleSince = now
	case now.Sub(w.idleSince) >= w.kind.IdleStop && !w.storeFailing.Load() && w.lobby.closeIfEmpty(now):
		w.beginStop(stopIdle)
	}
}
