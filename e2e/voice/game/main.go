// Command game is a server whose plugin lab does with voice whatever a player asks.
package main

import (
	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/framework"
)

const told framework.Event[string] = "lab.told"

func main() { gameserver.Main(framework.Plugin{Name: "lab", Setup: setup}) }

func setup(w *framework.World) error {
	tell := func(what string) func(string) { return func(user string) { told.SendTo(w, what, user) } }
	framework.UsePositions(w, "relay.poses")
	recorder := framework.NewRecorder(w, "recorder")
	sounds := framework.NewSounds(w, "sounds", func(user string, end framework.SoundEnd) {
		switch {
		case end.Failed:
			tell("failed")(user)
		case end.InterruptedBy != "":
			tell("interrupted")(user)
		default:
			tell("finished")(user)
		}
	})
	ears := framework.NewEars(w, "ears", framework.SpeechHooks{
		Started: tell("started"), Ended: tell("ended"),
		Text: func(user, text string) {
			_ = sounds.Play(user, framework.Sound{Text: "you said " + text, To: []string{user}})
		},
	})
	framework.HandleAction(w, "play", func(c framework.Call, sound framework.Sound) error { return sounds.Play(c.User, sound) })
	framework.HandleAction(w, "move", func(c framework.Call, at framework.Place) error { sounds.Move(c.User, at); return nil })
	framework.HandleAction(w, "listen", func(c framework.Call, phrases []string) error { ears.Listen(c.User, phrases...); return nil })
	framework.HandleAction(w, "record", func(c framework.Call, _ struct{}) error { recorder.Resume(c.User); return nil })
	framework.HandleAction(w, "pause", func(c framework.Call, _ struct{}) error { recorder.Pause(c.User); return nil })
	framework.Handle(w, "go", func(c framework.Call, name string) (framework.Destination, error) {
		return framework.Transfer.Forward(w, c, framework.Move{User: c.User, Kind: w.Kind(), Name: name})
	})
	return nil
}
