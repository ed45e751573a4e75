package relay

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gameserver/gameserver/framework"
)

// Text is the input of [Chat].
type Text struct {
	Text string `json:"text"`
}

// Message is the data of [Chatted].
type Message struct {
	From string `json:"from"`
	Text string `json:"text"`
}

type chatConfig struct {
	// MaxLength is in Unicode code points.
	MaxLength int `json:"max_length"`
	// A player may send Burst messages at once, and earns one back each Interval.
	Burst    int                `json:"burst"`
	Interval framework.Duration `json:"interval"`
}

func (c chatConfig) check() error {
	const most = 100_000
	return cmp.Or(
		framework.CheckRange("chat.max_length", c.MaxLength, 1, most),
		framework.CheckRange("chat.burst", c.Burst, 1, most),
		framework.CheckRange("chat.interval", time.Duration(c.Interval), 0, time.Hour),
	)
}

func relayChat(w *framework.World, c chatConfig) {
	// A user's countdown outlasts their leaving, so that rejoining earns nothing.
	refill := framework.NewTimer[bool](w, "chat_refill", nil)
	w.OnErase(func(user string) { refill.Cancel(user) })
	Chatted.WillSend(w)
	framework.Handle(w, Chat, func(call framework.Call, in Text) (Message, error) {
		text := strings.TrimSpace(in.Text)
		if text == "" {
			return Message{}, framework.Errorf("bad_input", "the text is blank")
		}
		if length := utf8.RuneCountInString(text); length > c.MaxLength {
			return Message{}, framework.Errorf("bad_input", "the text has %d characters, and the limit is %d", length, c.MaxLength)
		}
		if err := refill.Limit(call.User, c.Burst, time.Duration(c.Interval)); err != nil {
			return Message{}, err
		}
		message := Message{From: call.User, Text: text}
		Chatted.Broadcast(w, message)
		Chatted.Emit(w, message)
		return message, nil
	})
}
