package voice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/internal/sim/wishes"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/voicetest"
	"github.com/gameserver/gameserver/internal/voice/clip"
	"github.com/gameserver/gameserver/internal/voice/speech"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*Room
	t     *testing.T
	muted sync.Map
	told  []string
}

func start(t *testing.T, options Options) *rig {
	t.Parallel()
	r := &rig{t: t}
	options.Listen, options.Logger = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	options.Muted = func(user string) bool { _, muted := r.muted.Load(user); return muted }
	options.Speech.Workers, options.Speech.Queue, options.Speech.Timeout = 1, 8, testkit.Patience
	hub, err := Listen(options)
	if err != nil {
		t.Fatal(err)
	}
	r.Room = hub.Open("kind", "name", func() {})
	t.Cleanup(func() { r.Close(); hub.Close() })
	return r
}

type caller struct {
	*voicetest.Client
	signal func([]byte)
	hangUp func()
}

func (r *rig) call(user string) caller {
	c := caller{Client: voicetest.New(r.t)}
	signal, hangUp := r.Connect(user, c.Receive)
	c.signal, c.hangUp = func(data []byte) { signal(data) }, hangUp
	r.t.Cleanup(c.hangUp)
	c.Connect(c.signal)
	return c
}

// speakUntil sends a marked packet every 20 ms.
func (c caller) speakUntil(t *testing.T, mark string, done func() bool) {
	t.Helper()
	testkit.Eventually(t, mark+" has had its effect", func() bool {
		c.Speak(voicetest.Marked(mark), true)
		time.Sleep(15 * time.Millisecond)
		return done()
	})
}

// toldOf reports whether the plugins have had an event with this text.
func (r *rig) toldOf(text string) func() bool {
	return func() bool {
		for _, event := range r.News() {
			r.told = append(r.told, event.Name+string(event.Data))
		}
		return strings.Contains(strings.Join(r.told, "\n"), text)
	}
}

func rows[T any](byKey map[string]T) wishes.Rows[T] {
	all := wishes.Rows[T]{}
	for key, value := range byKey {
		all[key] = []wishes.Row[T]{{Table: "p.t", Value: value}}
	}
	return all
}

func TestOnlyThoseWhoMayHearAreSentPackets(t *testing.T) {
	r := start(t, Options{})
	ann, bob, near, muter, other := r.call("ann"), r.call("bob"), r.call("near"), r.call("muter"), r.call("other")
	r.Set(&wishes.Wishes{Hearing: rows(map[string]step.HearingRow{
		"ann": {Channel: "a"}, "bob": {Channel: "a"}, "near": {Near: []string{"ann"}},
		"muter": {Channel: "a", Near: []string{"ann"}, Muted: []string{"ann"}}, "other": {Channel: "b"},
	})})
	ann.speakUntil(t, "one", func() bool { return bob.Heard("one") > 10 && near.Heard("one") > 10 })
	if got := fmt.Sprint(len(ann.Packets()), len(muter.Packets()), len(other.Packets())); got != "0 0 0" {
		t.Errorf("the others got %s packets", got)
	}
	if got := []voicetest.Source{bob.Status().Slots[0], near.Status().Slots[0]}; !slices.Equal(got, []voicetest.Source{{User: "ann"}, {User: "ann", Near: true}}) {
		t.Errorf("their slots carry %v", got)
	}

	r.muted.Store("ann", true)
	ann.speakUntil(t, "muted", func() bool { return ann.Status().Muted })
	bob.speakUntil(t, "reply", func() bool { ann.Speak(voicetest.Marked("muted"), true); return ann.Heard("reply") > 5 })
	if bob.Heard("muted") > 0 {
		t.Error("bob heard a player whom an operator has muted")
	}
	r.muted.Delete("ann")
	testkit.Eventually(t, "ann, who is silent, learns that the mute has ended", func() bool { return !ann.Status().Muted })
}

func TestClientsAreToldTheTableOfPositions(t *testing.T) {
	r := start(t, Options{})
	r.Set(&wishes.Wishes{Positions: "p.first"})
	ann := r.call("ann")
	testkit.Eventually(t, "ann is told as she connects", func() bool { return ann.Status().Positions == "p.first" })
	r.Set(&wishes.Wishes{Positions: "p.second"})
	testkit.Eventually(t, "ann is told of a reload's change", func() bool { return ann.Status().Positions == "p.second" })
}

func TestSpeakingEndsWhenThePacketsDo(t *testing.T) {
	r := start(t, Options{})
	ann := r.call("ann")
	ann.speakUntil(t, "words", r.toldOf(`"speaking":true`))
	r.told = nil
	testkit.Eventually(t, "ann is silent", r.toldOf(`{"user":"ann","connected":true}`))
	ann.hangUp()
	testkit.Eventually(t, "ann has gone", r.toldOf(`{"user":"ann"}`))
}

func TestANewConnectionTakesTheVoice(t *testing.T) {
	r := start(t, Options{})
	first := r.call("ann")
	r.call("ann")
	testkit.Eventually(t, "the first is told", func() bool { return first.Status().Error == "replaced" })
	if first.hangUp(); r.routes.Load().peers["ann"] == nil {
		t.Error("the end of the first connection ended the second")
	}
}

func TestBadFramesAreRefused(t *testing.T) {
	r := start(t, Options{})
	replies := make(chan reply, 1)
	signal, hangUp := r.Connect("ann", func(data []byte) {
		var got reply
		_ = json.Unmarshal(data, &got)
		replies <- got
	})
	defer hangUp()
	offer := func(text string) string { return string(encode(request{ID: 7, Offer: text})) }
	for frame, want := range map[string]string{
		"": "bad_frame", "{}": "bad_frame", `{"consent":"yes"}`: "bad_frame", offer("hello"): "bad_input", offer("v=0\nm=audio x"): "bad_input",
		offer("v=0\nm=video 9"): "bad_input", offer(strings.Repeat("\nm=audio 9", 17)): "bad_input",
	} {
		signal([]byte(frame))
		if got := <-replies; got.Error == nil || got.Error.Code != want {
			t.Errorf("%q gave %+v, want %s", frame, got, want)
		}
	}
	testkit.Eventually(t, "offers are limited", func() bool {
		signal([]byte(offer("hello")))
		return (<-replies).Error.Code == "rate_limited"
	})
}

func TestTheAnswerNamesOnlyTheAdvertisedAddress(t *testing.T) {
	r := start(t, Options{Advertise: netip.MustParseAddrPort("127.0.0.2:9")})
	answers := make(chan []byte, 2)
	signal, hangUp := r.Connect("ann", func(data []byte) { answers <- data })
	defer hangUp()
	signal(voicetest.New(t).Offer())
	if answer := string(<-answers); !strings.Contains(answer, " 127.0.0.2 9 typ host") || strings.Contains(answer, "127.0.0.1") || !strings.Contains(answer, "a=ice-lite") {
		t.Errorf("the answer is %s", answer)
	}
}

func TestSoundsPlayToTheirListenersAndEnd(t *testing.T) {
	r := start(t, Options{Clips: map[string]clip.Clip{"ding": slices.Repeat(clip.Clip{voicetest.Marked("ding")}, 20)}})
	ann, bob := r.call("ann"), r.call("bob")
	sounds := rows(map[string]step.SoundRow{
		"once": {Play: "1", Clip: "ding"}, "loop": {Play: "2", Clip: "ding", Loop: true, Interruptible: true},
		"url": {Play: "3", Clip: "file:///ding"}, "text": {Play: "4", Text: "hello"},
	})
	sounds["once"][0].Hearers, sounds["loop"][0].Hearers = []string{"ann"}, []string{"ann"}
	r.Set(&wishes.Wishes{Sounds: sounds})
	r.Play()
	for _, report := range []string{`"play":"1","reason":"finished"`, `"play":"3","reason":"failed"`, `"play":"4","reason":"failed"`} {
		testkit.Eventually(t, report, r.toldOf(report))
	}
	bob.speakUntil(t, "not his", r.toldOf(`"speaking":true`))
	testkit.Eventually(t, "the loop repeats", func() bool { return ann.Heard("ding") > 45 })
	ann.speakUntil(t, "stop", r.toldOf(`"play":"2","reason":"interrupted","by":"ann"`))
	if len(bob.Packets()) > 0 || slices.ContainsFunc(ann.Packets(), func(p voicetest.Packet) bool { return p.Slot < step.MaxVoicesHeard }) {
		t.Error("a sound reached bob, or took a voice's slot")
	}
}

func TestSpeechIsRecognisedOnlyForThoseListenedTo(t *testing.T) {
	r := start(t, Options{Speech: speech.Options{Recognize: []string{testkit.Need(t, "sh", "sh"), "-c", "head -c 4"}}})
	ann, bob := r.call("ann"), r.call("bob")
	r.Set(&wishes.Wishes{Listening: rows(map[string]step.ListeningRow{"ann": {}})})
	if !ann.Status().Listening || bob.Status().Listening {
		t.Error("they are not told who is listened to")
	}
	bob.speakUntil(t, "secret", r.toldOf(`"speaking":true`))
	ann.speakUntil(t, "words", r.toldOf(`"stage":"started"`))
	testkit.Eventually(t, "the speech has ended", r.toldOf(`{"user":"ann","stage":"ended"}`))
	testkit.Eventually(t, "the program has had a WAV file", r.toldOf(`host.voice.p.t{"user":"ann","stage":"recognized","text":"RIFF"}`))
	if r.toldOf(`{"user":"bob","stage"`)() {
		t.Error("bob was listened to")
	}
}

func TestARecordingNeedsConsentAndNoPause(t *testing.T) {
	store, err := tapes.Open(t.TempDir(), tapes.Limits{FileBytes: 1 << 20, UserBytes: 1 << 20, TotalBytes: 1 << 20, Age: time.Hour}, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	r := start(t, Options{Tapes: store})
	ann, bob := r.call("ann"), r.call("bob")
	recorded := func(mark string) (found bool) {
		for _, info := range store.List(func(*tapes.Info) bool { return true }) {
			file, _ := store.Read(info.User, info.ID)
			found = found || bytes.Contains(file, voicetest.Marked(mark))
		}
		return found
	}
	wish := func(paused bool) {
		r.Set(&wishes.Wishes{Hearing: rows(map[string]step.HearingRow{"bob": {Near: []string{"ann"}}}), Recording: rows(map[string]step.RecordingRow{"ann": {Paused: paused}})})
	}
	// Once bob has heard the full stop, every earlier packet has passed the server.
	offRecord := func(mark string) {
		ann.speakUntil(t, mark, func() bool { return bob.Heard(mark) > 20 })
		stops := bob.Heard(".")
		ann.speakUntil(t, ".", func() bool { return bob.Heard(".") > stops })
	}
	onRecord := func(mark string) { ann.speakUntil(t, mark, func() bool { return recorded(mark) }) }
	wish(false)
	offRecord("before")
	ann.signal([]byte(`{"consent":true}`))
	onRecord("first")
	wish(true)
	offRecord("paused")
	wish(false)
	onRecord("second")
	ann.signal([]byte(`{"consent":false}`))
	if ann.Status().Recording {
		t.Error("the withdrawal did not act at once")
	}
	offRecord("after")
	store.Wait()
	if files := store.List(func(i *tapes.Info) bool { return !i.Active }); len(files) != 1 || recorded("before") || recorded("paused") || recorded("after") {
		t.Errorf("the files are %v, or hold too much", files)
	}
}

func TestASlotIsOneStreamWhateverItCarries(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		s, now := slot{sequence: 65_530}, time.Now()
		for range 50 {
			before, from := s, source{User: rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "user")}
			now = now.Add(time.Duration(rapid.IntRange(0, 400).Draw(t, "ms")) * time.Millisecond)
			packet := s.next(from, &frame{
				at: now, length: 20 * time.Millisecond, follows: rapid.Bool().Draw(t, "follows"),
				packets: rapid.Uint16Min(1).Draw(t, "packets"), samples: rapid.Uint32().Draw(t, "samples"),
			})
			s.source = from
			if step := packet.SequenceNumber - before.sequence; step < 1 || step > maxLoss+1 || int32(packet.Timestamp-before.timestamp) < 0 {
				t.Fatalf("%+v follows %+v", packet.Header, before)
			}
			if before.source != from && !packet.Marker {
				t.Fatal("a new source is not marked")
			}
		}
	})
}

func TestASlotIsKeptWhileItsSourceSends(t *testing.T) {
	p, now := &peer{slots: make([]slot, maxSlots)}, time.Now()
	take := func(user string) bool {
		s := p.slotFor(source{User: user}, &frame{at: now})
		if s != nil {
			s.source, s.usedAt = source{User: user}, now
		}
		return s != nil
	}
	for i := range step.MaxVoicesHeard {
		take(fmt.Sprint(i))
	}
	if take("ninth") || !take("0") || p.slotFor(source{Table: "t"}, &frame{at: now}) == nil {
		t.Error("a ninth voice has a slot, or the first or a sound has none")
	}
	if now = now.Add(2 * slotHold); !take("0") || !take("ninth") || p.slots[0].source.User != "0" {
		t.Error("the ninth voice did not take an idle slot")
	}
}

func TestAConnectionWithTooManyStreamsIsClosed(t *testing.T) {
	r := start(t, Options{})
	ann, stream := r.call("ann"), uint32(0)
	testkit.Eventually(t, "ann is cut off", func() bool {
		for range 8 {
			stream++
			ann.Report(stream)
		}
		return ann.Status().Error == "bad_input" && r.routes.Load().peers["ann"] == nil
	})
}

func TestWhatIsCalledQuietIsNotHeardBeforeTheOnset(t *testing.T) {
	r := start(t, Options{})
	ann, bob := r.call("ann"), r.call("bob")
	r.Set(&wishes.Wishes{Hearing: rows(map[string]step.HearingRow{"bob": {Near: []string{"ann"}}})})
	for i := range 12 {
		ann.Speak(voicetest.Marked(fmt.Sprint("loud is ", i%4 == 0)), i%4 == 0)
	}
	ann.speakUntil(t, "words", func() bool { return bob.Heard("words") > 0 })
	if bob.Heard("loud is false") > 0 {
		t.Error("bob heard a player who was not speaking")
	}
}

func TestASoundReachesANewHearerOnlyAfterItsRow(t *testing.T) {
	r := start(t, Options{Clips: map[string]clip.Clip{"ding": {voicetest.Marked("ding")}}})
	ann, bob := r.call("ann"), r.call("bob")
	heardBy := func(users ...string) {
		sounds := rows(map[string]step.SoundRow{"well": {Play: "1", Clip: "ding", Loop: true}})
		sounds["well"][0].Hearers = users
		r.Set(&wishes.Wishes{Sounds: sounds})
	}
	heardBy("ann")
	r.Play()
	heardBy("ann", "bob")
	testkit.Eventually(t, "ann hears it", func() bool { return ann.Heard("ding") > 5 })
	if len(bob.Packets()) > 0 {
		t.Error("bob was sent it before his row")
	}
	r.Play()
	testkit.Eventually(t, "bob hears it", func() bool { return bob.Heard("ding") > 5 })
}

func TestASoundForAPlayerIsHeardOverPublicOnes(t *testing.T) {
	r := start(t, Options{Clips: map[string]clip.Clip{"din": {voicetest.Marked("din")}, "yours": {voicetest.Marked("yours")}}})
	ann, sounds := r.call("ann"), wishes.Rows[step.SoundRow]{}
	play := func(key, id string, to ...string) {
		sounds[key] = []wishes.Row[step.SoundRow]{{Table: "p.t", Value: step.SoundRow{Clip: id, Loop: true}, To: to, Hearers: []string{"ann"}}}
		r.Set(&wishes.Wishes{Sounds: maps.Clone(sounds)})
		r.Play()
	}
	for i := range step.MaxSoundsHeard {
		play(fmt.Sprint(i), "din")
	}
	testkit.Eventually(t, "the slots are full", func() bool { return ann.Status().Slots[maxSlots-1].Key != "" })
	play("yours", "yours", "ann")
	testkit.Eventually(t, "ann hears hers", func() bool { return ann.Heard("yours") > 10 })
}

func TestTheLowestSoundGivesUpItsSlot(t *testing.T) {
	sorts := map[byte]wishes.Row[step.SoundRow]{
		'l': {Value: step.SoundRow{Loop: true}}, 'c': {}, 's': {Value: step.SoundRow{Text: "speech", Loop: true}},
		'n': {Value: step.SoundRow{Loop: true}, To: []string{"ann"}},
	}
	for arrivals, want := range map[string]string{
		"lllllllll": "l0 l1 l2 l3 l4 l5 l6 l7", "sclsssssn": "s0 c1 n8 s3 s4 s5 s6 s7",
		"llllllllcsn": "c8 s9 n10 l3 l4 l5 l6 l7", "nnnnnncsscln": "n0 n1 n2 n3 n4 n5 n11 s7",
	} {
		p, now := &peer{slots: make([]slot, maxSlots)}, time.Now()
		for i, sort := range []byte(arrivals) {
			from, f := source{Key: fmt.Sprintf("%c%d", sort, i)}, &frame{at: now, rank: rankOf(new(sorts[sort]))}
			if s := p.slotFor(from, f); s != nil {
				s.next(from, f)
				s.source = from
			}
		}
		var keys []string
		for _, s := range p.slots[step.MaxVoicesHeard:] {
			keys = append(keys, s.source.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("after %s the slots carry %s, want %s", arrivals, got, want)
		}
	}
}

func TestARecordingLeavesOutWhatWasOnItsWay(t *testing.T) {
	store, err := tapes.Open(t.TempDir(), tapes.Limits{FileBytes: 1 << 20, UserBytes: 1 << 20, TotalBytes: 1 << 20, Age: time.Hour}, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	r := start(t, Options{Tapes: store})
	ann := r.call("ann")
	ann.signal([]byte(`{"consent":true}`))
	p := r.routes.Load().peers["ann"]
	for _, edge := range []string{"start", "resume"} {
		before := time.Now()
		r.Set(&wishes.Wishes{Recording: rows(map[string]step.RecordingRow{"ann": {}})})
		p.record(voicetest.Marked("early"), before.Add(299*time.Millisecond))
		p.record(voicetest.Marked(edge), time.Now().Add(301*time.Millisecond))
		r.Set(&wishes.Wishes{Recording: rows(map[string]step.RecordingRow{"ann": {Paused: true}})})
	}
	ann.hangUp()
	store.Wait()
	var file []byte
	for _, info := range store.List(func(*tapes.Info) bool { return true }) {
		file, _ = store.Read(info.User, info.ID)
	}
	for mark, want := range map[string]bool{"early": false, "start": true, "resume": true} {
		if bytes.Contains(file, voicetest.Marked(mark)) != want {
			t.Errorf("whether the file has %q should be %v", mark, want)
		}
	}
}
