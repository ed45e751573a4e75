// Package relay passes on what players and webhooks send: chat, poses that
// clients own, and webhook deliveries.
package relay

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the relay plugin. It needs no config.
var Plugin = framework.Plugin{Name: "relay", Version: "1.0.0", Setup: setup}

// The plugin's tables, for [framework.Read].
const (
	// Poses has a [Pose] for each member, keyed by and owned by their user id.
	Poses = "relay.poses"
	// Counters has a [Counter] with the key "webhooks", from the first delivery on.
	Counters = "relay.counters"
)

const (
	// Chat sends a player's text to everyone, and gives it as it was sent. It
	// fails with "bad_input" or "rate_limited".
	Chat framework.Command[Text, Message] = "relay.chat"
	// SetPose replaces a player's pose.
	SetPose framework.Command[Pose, struct{}] = "relay.pose"
	// Webhook counts a delivery and announces it with [Delivered]. It is for
	// webhooks and the admin.
	Webhook framework.Command[json.RawMessage, Counter] = "relay.webhook"
)

// Both players and plugins get these events.
const (
	// Chatted follows each accepted [Chat].
	Chatted framework.Event[Message] = "relay.chat"
	// Delivered follows each [Webhook].
	Delivered framework.Event[Delivery] = "relay.webhook"
)

// Pose is where a client says its player is.
type Pose struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

func setup(w *framework.World) error {
	config := struct {
		Chat    chatConfig    `json:"chat"`
		Webhook webhookConfig `json:"webhook"`
	}{Chat: chatConfig{MaxLength: 2000, Burst: 200, Interval: framework.Duration(50 * time.Millisecond)}}
	if err := w.Config(&config); err != nil {
		return err
	}
	if err := cmp.Or(config.Chat.check(), config.Webhook.check()); err != nil {
		return err
	}
	relayChat(w, config.Chat)
	relayPoses(w)
	relayWebhooks(w, config.Webhook)
	return nil
}

// maxCoordinate keeps the distance between two poses finite for those who read them.
const maxCoordinate = 1e9

// poseInput tells a missing coordinate from zero.
type poseInput struct {
	X *float64 `json:"x"`
	Y *float64 `json:"y"`
	Z *float64 `json:"z"`
}

func relayPoses(w *framework.World) {
	poses := framework.NewTable[Pose](w, "poses", framework.Shown)
	place := func(p framework.Player) {
		if !poses.Has(p.User) {
			poses.SetOwned(p.User, p.User, Pose{})
		}
	}
	// Poses are not saved, but members are.
	placeAll := func() {
		for p := range w.Players() {
			place(p)
		}
	}
	w.OnStart(placeAll)
	w.OnRestore(placeAll)
	w.OnJoin(place)
	w.OnLeave(func(p framework.Player) { poses.Delete(p.User) })
	framework.Handle(w, "pose", func(c framework.Call, in poseInput) (struct{}, error) {
		for _, coordinate := range [...]*float64{in.X, in.Y, in.Z} {
			if coordinate == nil || math.Abs(*coordinate) > maxCoordinate {
				return struct{}{}, framework.Errorf("bad_input", "x, y and z must each be a number from %g to %g", -maxCoordinate, maxCoordinate)
			}
		}
		// A plugin may call for a player in the tick of their leaving.
		if poses.Has(c.User) {
			poses.Set(c.User, Pose{*in.X, *in.Y, *in.Z})
		}
		return struct{}{}, nil
	})
}
