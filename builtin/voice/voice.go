// Package voice decides which players hear each other: everyone, those nearby,
// a team or a party. The server must have webrtc in its config.
package voice

import (
	"slices"
	"strconv"
	"time"

	"github.com/gameserver/gameserver/builtin/matchmaker"
	"github.com/gameserver/gameserver/builtin/party"
	"github.com/gameserver/gameserver/framework"
)

// Plugin is the voice plugin. With no config, everyone hears everyone.
var Plugin = framework.Plugin{Name: "voice", Version: "1.0.0", Setup: setup}

// The plugin's tables, for [framework.Read]. Each is keyed by user.
const (
	// Speaking has a row for each player who is speaking. A visibility plugin may control it.
	Speaking = "voice.speaking"
	// Seats has a [Seat] for each player whose voice is connected, which only they are sent.
	Seats = "voice.seats"
	// Mutes has a [Muted] for each player who has muted anyone, which only they are sent.
	Mutes = "voice.mutes"
)

const (
	// Mute keeps a user's voice from the caller. It fails with "too_many_mutes" past 1,000, or 48 KiB of ids.
	// It and [Unmute] fail with "rate_limited" if a long list is changed many times in a second.
	Mute framework.Command[Target, struct{}] = "voice.mute"
	// Unmute undoes [Mute].
	Unmute framework.Command[Target, struct{}] = "voice.unmute"
	// Assign puts a member in a room until they leave the world. It is for plugins and the admin.
	Assign framework.Command[Assignment, struct{}] = "voice.assign"
)

// Target is the input of [Mute] and [Unmute].
type Target struct {
	User string `json:"user"`
}

// Assignment is the input of [Assign].
type Assignment struct {
	User string `json:"user"`
	// Room has at most 128 bytes. If it is empty, the member goes back to where the config puts them.
	Room string `json:"room"`
}

// Seat is a player's place in a room. Players hear only those of their own room.
type Seat struct {
	// Room is empty for a player who has no team or party.
	Room string `json:"room"`
	// Waiting is set while the room is full. The player then neither hears nor is heard.
	Waiting bool `json:"waiting"`
	// Turn orders those who wait.
	Turn uint64 `json:"turn" game:"private"`
}

// Muted is whom one player has muted.
type Muted struct {
	Users []string `json:"users"`
}

const (
	maxMutes      = 1000
	maxMutedBytes = 48 << 10
	// maxRewrittenBytes is how much of their list one player may have rewritten in a second.
	maxRewrittenBytes = 256 << 10
	maxRoomBytes      = 128
)

type rewritten struct {
	Second uint64 `json:"second"`
	Bytes  int    `json:"bytes"`
}

type assigned struct {
	Room string `json:"room"`
}

type speaker struct {
	// Since is the tick in which they began.
	Since uint64 `json:"since"`
}

// voice is the plugin in one world.
type voice struct {
	world    *framework.World
	config   config
	hearing  *framework.Hearing
	voices   *framework.Voices
	speaking *framework.Table[speaker]
	seats    *framework.Table[Seat]
	mutes    *framework.Table[Muted]
	assigned *framework.Table[assigned]
	rewrites *framework.Table[rewritten]
}

func setup(w *framework.World) error {
	c, err := readConfig(w)
	if err != nil {
		return err
	}
	v := &voice{
		world: w, config: c,
		hearing:  framework.NewHearing(w, "hearing"),
		speaking: framework.NewTable[speaker](w, "speaking", framework.Shown),
		seats:    framework.NewTable[Seat](w, "seats", framework.OwnerOnly),
		mutes:    framework.NewTable[Muted](w, "mutes", c.Mutes, framework.OwnerOnly),
		rewrites: framework.NewTable[rewritten](w, "rewrites", framework.Nobody),
		assigned: framework.NewTable[assigned](w, "assigned", framework.Saved, framework.Nobody),
	}
	v.voices = framework.NewVoices(w, "voices", v.voiceChanged)
	if c.Positions != "" {
		framework.UsePositions(w, c.Positions)
	}
	hearByDistance(v)
	w.OnReady(v.reseatAll)
	w.OnJoin(func(p framework.Player) {
		v.reseat(p.User)
		v.route(p.User)
	})
	w.OnLeave(func(p framework.Player) {
		v.assigned.Delete(p.User)
		v.rewrites.Delete(p.User)
		v.reseat(p.User)
	})
	w.OnErase(v.erase)
	framework.HandleAction(w, Mute, v.mute)
	framework.HandleAction(w, Unmute, v.unmute)
	framework.HandleAction(w, Assign, v.assign, framework.ByPlugin, framework.ByAdmin)
	return nil
}

func (v *voice) voiceChanged(user string, before, now framework.Voice) {
	if before.Connected != now.Connected {
		v.reseat(user)
	}
	v.showSpeaking(user)
}

func (v *voice) showSpeaking(user string) {
	if now, _ := v.voices.Get(user); !now.Speaking || !v.seated(user) {
		v.speaking.Delete(user)
	} else if !v.speaking.Has(user) {
		v.speaking.SetOwned(user, user, speaker{v.world.Tick()})
	}
}

// roomOf is empty for a player who belongs in none.
func (v *voice) roomOf(p framework.Player) string {
	if a, ok := v.assigned.Get(p.User); ok {
		return a.Room
	}
	seat, matched := matchmaker.SeatOf(p)
	var arrival party.Arrival
	switch {
	case v.config.Hear == everyone || v.config.Hear == byDistance:
		return everyone
	case v.config.Hear == byTeam && matched:
		return "team " + strconv.Itoa(seat.Team)
	case v.config.Hear == byParty && matched:
		return seat.Party
	case p.From != "" && p.Data(&arrival) == nil && len(arrival.Party) > 0: // a party that came by itself is a team too
		return p.From
	default:
		return ""
	}
}

func (v *voice) mute(c framework.Call, target Target) error {
	if err := framework.CheckUser(target.User); err != nil {
		return err
	}
	return v.editMutes(c.User, func(users []string) []string {
		if slices.Contains(users, target.User) {
			return users
		}
		return append(users, target.User)
	})
}

func (v *voice) unmute(c framework.Call, target Target) error {
	return v.editMutes(c.User, func(users []string) []string {
		return slices.DeleteFunc(users, func(user string) bool { return user == target.User })
	})
}

func (v *voice) editMutes(listener string, edit func(users []string) []string) error {
	spent, _ := v.rewrites.Get(listener)
	if second := v.world.Tick() / uint64(max(time.Second/v.world.Dt(), 1)); second != spent.Second {
		spent = rewritten{Second: second}
	} else if spent.Bytes >= maxRewrittenBytes {
		return framework.Errorf("rate_limited", "you are changing your mutes too fast")
	}
	muted, _ := v.mutes.Get(listener)
	users, size := edit(muted.Users), 0
	for _, user := range users {
		size += len(user)
	}
	if len(users) > maxMutes || size > maxMutedBytes {
		return framework.Errorf("too_many_mutes", "you can mute at most %d players, whose ids have %d bytes in all", maxMutes, maxMutedBytes)
	}
	v.rewrites.Set(listener, rewritten{spent.Second, spent.Bytes + size})
	v.setMutes(listener, users)
	return nil
}

func (v *voice) setMutes(listener string, users []string) {
	if len(users) == 0 {
		v.mutes.Delete(listener)
	} else {
		v.mutes.SetOwned(listener, listener, Muted{users})
	}
	v.route(listener)
}

func (v *voice) erase(user string) {
	for listener, muted := range v.mutes.All() {
		if i := slices.Index(muted.Users, user); i >= 0 {
			v.setMutes(listener, slices.Delete(muted.Users, i, i+1))
		}
	}
}

func (v *voice) assign(_ framework.Call, a Assignment) error {
	if _, here := v.world.Player(a.User); !here {
		return framework.Errorf("not_member", "%.256q is not in the world", a.User)
	} else if len(a.Room) > maxRoomBytes {
		return framework.Errorf("bad_input", "a room's name has at most %d bytes", maxRoomBytes)
	}
	if a.Room == "" {
		v.assigned.Delete(a.User)
	} else {
		v.assigned.SetOwned(a.User, a.User, assigned{a.Room})
	}
	v.reseat(a.User)
	return nil
}
