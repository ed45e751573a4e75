package session

import (
	"strings"
	"testing"
)

// notingPoller notes its calls, and runs during within the next poll.
type notingPoller struct {
	calls  []string
	during func()
}

func (p *notingPoller) Poll(func([]byte) bool) {
	if p.calls = append(p.calls, "poll"); p.during != nil {
		p.during()
		p.during = nil
	}
}

func (p *notingPoller) StopPolling() { p.calls = append(p.calls, "stop") }

func TestAConnectionIsPolledUnlessItsVoiceIsUrgent(t *testing.T) {
	poller := &notingPoller{}
	s := &Session{poller: poller}
	s.connectVoice(func(string, func([]byte)) (func([]byte) bool, func()) {
		return func(data []byte) bool { return string(data) == "urgent" }, nil
	})
	twoTicks := func(after, want string) {
		t.Helper()
		poller.calls = nil
		s.poll()
		s.poll()
		if got := strings.Join(poller.calls, " "); got != want {
			t.Errorf("after %s, the calls are %q, want %q", after, got, want)
		}
	}
	s.signalVoice([]byte(`{"consent":true}`))
	twoTicks("a consent that the room has no use for", "poll poll")
	s.signalVoice([]byte("urgent"))
	twoTicks("a consent", "stop")
	s.signalVoice([]byte("calm"))
	twoTicks("a withdrawal", "poll poll")
	poller.during = func() { s.signalVoice([]byte("urgent")) }
	twoTicks("a consent that the tick itself read", "poll stop")
}
