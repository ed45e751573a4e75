package worldtest_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gameserver/gameserver/framework"
	"github.com/gameserver/gameserver/framework/worldtest"
	"github.com/gameserver/gameserver/internal/testkit"
)

type cue struct {
	Key string
	framework.Sound
	Fail bool
}

// studio is a plugin that does as it is told, and keeps a log of its hooks.
func studio(t *testing.T, others ...framework.Plugin) (w *worldtest.World, log func() string) {
	var lines []string
	w = worldtest.New(t, append(others, framework.Plugin{Name: "studio", Setup: func(w *framework.World) error {
		note := func(what string) func(string) { return func(user string) { lines = append(lines, user+" "+what) } }
		sounds := framework.NewSounds(w, "sounds", func(key string, end framework.SoundEnd) { note(fmt.Sprint(end))(key) })
		ears := framework.NewEars(w, "ears", framework.SpeechHooks{
			Started: note("started"), Ended: note("ended"), Unclear: note("unclear"), Text: func(user, text string) { note(text)(user) },
		})
		framework.HandleAction(w, "play", func(_ framework.Call, c cue) error {
			if err := sounds.Play(c.Key, c.Sound); err != nil || !c.Fail {
				return err
			}
			return framework.Errorf("no", "it was told to fail")
		})
		framework.HandleAction(w, "listen", func(c framework.Call, phrases []string) error { ears.Listen(c.User, phrases...); return nil })
		framework.HandleAction(w, "move", func(_ framework.Call, c cue) error { sounds.Move(c.Key, *c.At); return nil })
		return nil
	}})...)
	return w, func() string {
		defer func() { lines = nil }()
		return strings.Join(lines, ", ")
	}
}

func play(p *worldtest.Player, key string, sound framework.Sound) (code string) {
	_, err := worldtest.Call[any](p, "studio.play", cue{Key: key, Sound: sound})
	return worldtest.Code(err)
}

func playing(p worldtest.Party) string {
	return fmt.Sprint(slices.Sorted(maps.Keys(worldtest.Rows[any](p, "studio.sounds"))))
}

func TestSoundsReachOnlyTheirListenersAndEndOnce(t *testing.T) {
	w, log := studio(t)
	ann, bob, cy := w.Join("ann"), w.Join("bob"), w.Join("cy")
	play(ann, "all", framework.Sound{Clip: "a"})
	play(ann, "loop", framework.Sound{Clip: "a", Loop: true, To: []string{"ann", "bob"}})
	play(ann, "line", framework.Sound{Text: "hi", Interruptible: true, To: []string{"bob"}})
	_, _ = worldtest.Call[any](ann, "studio.play", cue{Key: "undone", Sound: framework.Sound{Clip: "a"}, Fail: true})
	if got := playing(ann) + playing(bob) + playing(cy); got != "[all loop][all line loop][all]" {
		t.Errorf("they hear %s", got)
	}
	ann.Say("not for me")
	w.Crash()
	bob.Say("stop")
	w.FinishSounds()
	if got := log(); got != "line {bob false}, all { false}" {
		t.Errorf("the hooks were %s", got)
	}
	if ann.Leave(); playing(bob)+playing(cy) != "[loop][]" {
		t.Errorf("without ann, the others hear %s and %s", playing(bob), playing(cy))
	}
	if bob.Leave(); playing(w) != "[]" {
		t.Errorf("%s plays to nobody", playing(w))
	}
}

// floor places each player where they say, or with null nowhere.
var floor = framework.Plugin{Name: "floor", Setup: func(w *framework.World) error {
	places := framework.NewTable[framework.Place](w, "places", framework.Nobody)
	framework.UsePositions(w, "places")
	framework.HandleAction(w, "stand", func(c framework.Call, at *framework.Place) error {
		if at == nil {
			places.Delete(c.User)
		} else {
			places.Set(c.User, *at)
		}
		return nil
	})
	return nil
}}

func TestASoundsRowGoesToThoseInItsRange(t *testing.T) {
	testkit.Check(t, func(rt *rapid.T) {
		w, _ := studio(t, floor)
		users, keys := rapid.SampledFrom([]string{"ann", "bob", "cy"}), rapid.SampledFrom([]string{"a", "b"})
		spots := rapid.Ptr(rapid.SampledFrom([]framework.Place{{}, {X: 3, Z: 4}, {X: 3, Y: 1, Z: 4}, {Z: 9}}), true)
		players, places, sounds := map[string]*worldtest.Player{}, map[string]*framework.Place{}, map[string]framework.Sound{}
		hears := func(user string, s framework.Sound) bool {
			at := places[user]
			near := s.At == nil || s.Range == 0 || at != nil && math.Hypot(math.Hypot(at.X-s.At.X, at.Z-s.At.Z), at.Y-s.At.Y) <= s.Range
			return near && (s.To == nil || s.To[0] == user)
		}
		for range 25 {
			user, key, at := users.Draw(rt, "user"), keys.Draw(rt, "key"), spots.Draw(rt, "at")
			switch p, act := players[user], rapid.IntRange(0, 7).Draw(rt, "act"); {
			case p == nil:
				players[user] = w.Join(user)
			case act <= 1:
				worldtest.Do(p, "floor.stand", at)
				places[user] = at
			case act <= 3:
				s := framework.Sound{Text: "psst", At: at, Range: rapid.SampledFrom([]float64{5, 0}).Draw(rt, "range"), Interruptible: true}
				if act == 3 {
					s.To = []string{user}
				}
				play(p, key, s)
				sounds[key] = s
			case act == 4 && at != nil && sounds[key].Text != "":
				s := sounds[key]
				s.At = at
				worldtest.Do(p, "studio.move", cue{Key: key, Sound: s})
				sounds[key] = s
			case act == 5:
				p.Leave()
				delete(players, user)
				maps.DeleteFunc(sounds, func(_ string, s framework.Sound) bool { return slices.Contains(s.To, user) })
			case act == 6:
				p.Say("hush")
				maps.DeleteFunc(sounds, func(_ string, s framework.Sound) bool { return hears(user, s) })
			default:
				w.Crash()
			}
			for user, p := range players {
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(sounds)), func(key string) bool { return !hears(user, sounds[key]) })
				if got := playing(p); got != fmt.Sprint(want) {
					rt.Fatalf("%s has %s, want %s", user, got, want)
				}
			}
		}
	})
}

func TestWithNoPlacesNobodyIsInRange(t *testing.T) {
	w, _ := studio(t)
	ann := w.Join("ann")
	play(ann, "faded", framework.Sound{Clip: "a", At: &framework.Place{X: 99}})
	if play(ann, "ranged", framework.Sound{Clip: "a", At: &framework.Place{}, Range: 1}); playing(ann) != "[faded]" {
		t.Errorf("ann has %s", playing(ann))
	}
}

func TestPositionsMustBeATableOfPlaces(t *testing.T) {
	for table, want := range map[string]string{"absent": "no plugin of this kind has that table", "flat": "its rows do not fit"} {
		err := worldtest.Config{}.Check(t, framework.Plugin{Name: "p", Setup: func(w *framework.World) error {
			framework.NewTable[struct{ X, Y float64 }](w, "flat")
			framework.UsePositions(w, table)
			return nil
		}})
		if want = "taking positions from p." + table + ": " + want; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnePlayersSoundsDoNotUseUpAnothers(t *testing.T) {
	w, _ := studio(t)
	ann := w.Join("ann")
	w.Join("bob")
	to := func(users ...string) framework.Sound { return framework.Sound{Clip: "a", To: users} }
	for i := range 8 {
		play(ann, fmt.Sprint(i), to("ann"))
	}
	got := []string{
		play(ann, "8", to("ann")), play(ann, "8", to()), play(ann, "7", to("ann")), play(ann, "8", to("bob")),
		play(ann, "9", to("gone")), play(ann, "9", framework.Sound{Clip: "a", Text: "b"}),
	}
	if want := []string{"too_many_sounds", "", "", "", "not_member", "bad_input"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEarsHearOnlyThoseTheyListenTo(t *testing.T) {
	w, log := studio(t)
	ann, bob := w.Join("ann"), w.Join("bob")
	worldtest.Do(ann, "studio.listen", nil)
	if _, err := worldtest.Call[any](bob, "studio.listen", []string{strings.Repeat("a", 201)}); worldtest.Code(err) != "bad_input" {
		t.Errorf("a long phrase gave %v", err)
	}
	ann.Say("hello")
	bob.Say("secret")
	ann.Say("")
	if got := log(); got != "ann started, ann ended, ann hello, ann started, ann ended, ann unclear" {
		t.Errorf("the hooks were %s", got)
	}
	if ann.Leave(); w.Join("ann").ListenedTo() {
		t.Error("ann is listened to on her next visit")
	}
}

func TestAPauseAndEarsOutlastACrashAndARestart(t *testing.T) {
	w := worldtest.New(t, framework.Plugin{Name: "desk", Setup: func(w *framework.World) error {
		recorder, ears := framework.NewRecorder(w, "recorder"), framework.NewEars(w, "ears", framework.SpeechHooks{})
		w.OnJoin(func(p framework.Player) { ears.Listen(p.User); recorder.Pause(p.User) })
		w.OnReady(func() { recorder.Record("ann") })
		framework.HandleAction(w, "resume", func(c framework.Call, _ struct{}) error { recorder.Resume(c.User); return nil })
		return nil
	}})
	ann := w.Join("ann")
	for _, interrupt := range []func(){w.Crash, func() { _ = w.Restart() }} {
		interrupt()
		if ann.Consent(true); ann.Recorded() || !ann.ListenedTo() {
			t.Errorf("recorded is %v, and listened to %v", ann.Recorded(), ann.ListenedTo())
		}
	}
	if worldtest.Do(ann, "desk.resume", struct{}{}); !ann.Recorded() {
		t.Error("the recording did not resume")
	}
}

func TestAPluginCanAskWhatItHasWished(t *testing.T) {
	var told []string
	w := worldtest.New(t, framework.Plugin{Name: "desk", Setup: func(w *framework.World) error {
		recorder, ears, sounds := framework.NewRecorder(w, "recorder"), framework.NewEars(w, "ears", framework.SpeechHooks{}), framework.NewSounds(w, "sounds", nil)
		tell := func(user string) {
			told = append(told, fmt.Sprint(recorder.Paused(user), ears.Listening(user), sounds.Playing(user)))
		}
		framework.HandleAction(w, "begin", func(c framework.Call, _ struct{}) error {
			recorder.Pause(c.User)
			ears.Listen(c.User)
			defer tell(c.User)
			return sounds.Play(c.User, framework.Sound{Clip: "a"})
		})
		framework.HandleAction(w, "end", func(c framework.Call, _ struct{}) error {
			recorder.Stop(c.User)
			ears.Stop(c.User)
			sounds.Stop(c.User)
			tell(c.User)
			return nil
		})
		return nil
	}})
	ann := w.Join("ann")
	ann.Consent(true)
	worldtest.Do(ann, "desk.begin", struct{}{})
	worldtest.Do(ann, "desk.end", struct{}{})
	if testkit.Equal(t, told, []string{"true true true", "false false false"}); ann.Recorded() {
		t.Error("ann is recorded after the recorder stopped")
	}
}

func TestAnAnswerIsNotGivenToALaterQuestion(t *testing.T) {
	var heard []string
	ann := worldtest.New(t, framework.Plugin{Name: "quiz", Setup: func(w *framework.World) error {
		var ears *framework.Ears
		ears = framework.NewEars(w, "ears", framework.SpeechHooks{
			Ended:  func(user string) { ears.Listen(user, "second") },
			Text:   func(_, text string) { heard = append(heard, text) },
			Failed: func(string) { heard = append(heard, "failed") },
		})
		w.OnJoin(func(p framework.Player) { ears.Listen(p.User, "first") })
		return nil
	}}).Join("ann")
	ann.Say("first")
	ann.Say("second")
	if ann.FailSpeech(); fmt.Sprint(heard) != "[second failed]" {
		t.Errorf("the plugin heard %q", heard)
	}
}

func TestAHookThatPanicsLeavesTheTablesRight(t *testing.T) {
	w := worldtest.Config{AllowCrashes: true}.New(t, framework.Plugin{Name: "studio", Setup: func(w *framework.World) error {
		sounds := framework.NewSounds(w, "sounds", func(string, framework.SoundEnd) { panic("ended") })
		framework.NewVoices(w, "voices", func(string, framework.Voice, framework.Voice) { panic("changed") })
		ears := framework.NewEars(w, "ears", framework.SpeechHooks{})
		w.OnLeave(func(framework.Player) { panic("left") })
		framework.HandleAction(w, "play", func(call framework.Call, c cue) error {
			ears.Listen(call.User)
			return sounds.Play(c.Key, c.Sound)
		})
		return nil
	}})
	ann := w.Join("ann")
	play(ann, "once", framework.Sound{Clip: "a"})
	w.FailSounds()
	play(ann, "loop", framework.Sound{Clip: "a", Loop: true, To: []string{"ann"}})
	if ann.ConnectVoice(); playing(w) != "[loop]" || !worldtest.Row[framework.Voice](w, "studio.voices", "ann").Connected {
		t.Errorf("%s plays, or ann's voice is not connected", playing(w))
	}
	if ann.Leave(); playing(w) != "[]" || w.Join("ann").ListenedTo() {
		t.Errorf("after ann has left, %s plays, or she is listened to", playing(w))
	}
}
