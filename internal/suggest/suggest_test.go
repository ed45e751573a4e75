package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	known := []string{"tick_rate", "max_players", "reconnect_grace", "name", "dir", "cart", "card"}
	for word, want := range map[string]string{
		"tick_rat":               "tick_rate",
		"TickRate":               "tick_rate",
		"max-players":            "max_players",
		"anme":                   "name",
		"reconnect":              "reconnect_grace",
		"care":                   "card",
		"ｗｒｉｔｅ":                  "",
		"имя":                    "",
		"nail":                   "name",
		"sale":                   "",
		"x":                      "",
		"url":                    "",
		"gravity":                "",
		"":                       "",
		strings.Repeat("a", 200): "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
