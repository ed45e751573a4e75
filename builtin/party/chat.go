package party

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gameserver/gameserver/framework"
)

// Text is the input of [Chat].
type Text struct {
	Text string `json:"text"`
}

// Message is a row of [Messages].
type Message struct {
	// Number is one above that of the message before.
	Number int    `json:"number"`
	From   string `json:"from"`
	Text   string `json:"text"`
	// At is in Unix milliseconds.
	At int64 `json:"at"`
}

type chatConfig struct {
	// MaxLength is in Unicode code points.
	MaxLength int `json:"max_length"`
	History   int `json:"history"`
	// A member may send Burst messages at once, and earns one back each Interval.
	Burst    int                `json:"burst"`
	Interval framework.Duration `json:"interval"`
}

func (p *party) setUpChat() {
	p.messages = framework.NewTable[Message](p.w, Messages, framework.Saved, framework.Everyone)
	framework.Handle(p.w, Chat, p.chat)
	p.w.OnErase(func(user string) { p.limits.Cancel("chat/" + user) })
}

func (p *party) chat(c framework.Call, in Text) (Message, error) {
	limits := p.config.Chat
	message := Message{Number: 1, From: c.User, Text: strings.TrimSpace(in.Text), At: p.w.Now().UnixMilli()}
	if length := utf8.RuneCountInString(message.Text); length == 0 || length > limits.MaxLength {
		return Message{}, framework.Errorf("bad_input", "a message has 1 to %d characters, and this has %d", limits.MaxLength, length)
	}
	if err := p.checkMember(c.User); err != nil {
		return Message{}, err
	}
	if err := p.limits.Limit("chat/"+c.User, limits.Burst, time.Duration(limits.Interval)); err != nil {
		return Message{}, err
	}
	for key, earlier := range p.messages.All() {
		if message.Number = earlier.Number + 1; p.messages.Len() >= limits.History {
			p.messages.Delete(key)
		}
	}
	// The sender owns the row, so that it is erased with them.
	p.messages.SetOwned(fmt.Sprintf("%012d", message.Number), c.User, message)
	return message, nil
}
