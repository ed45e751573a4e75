package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/sim/guest"
	"github.com/gameserver/gameserver/internal/step"
)

func TestFitLeavesOutOnlyWhatItMay(t *testing.T) {
	var got struct {
		ID     uint64         `json:"id"`
		Prices map[string]int `json:"prices"`
	}
	try := func(config json.RawMessage) error {
		got.ID, got.Prices = 0, nil
		if path, message := guest.Strictly.Decode(config, &got); message != "" {
			return &step.ConfigError{Path: path, Message: message}
		} else if got.ID == 13 {
			return &step.ConfigError{Path: []string{"prices"}, Message: "unlucky"}
		} else if got.ID == 14 {
			return errors.New("the database is down")
		}
		return nil
	}
	const file = `{"id":1,"prices":{"axe":5,"hat":2}}`
	const refused = "it does not take these live settings: "
	for _, c := range []struct {
		settings  string
		tolerance Tolerance
		want, why string
	}{
		{`{"id":18446744073709551615,"prices":{"hat":null,"ore":3}}`, None, `{"id":18446744073709551615,"prices":{"axe":5,"ore":3}}`, ""},
		{`{"ID":2}`, None, `{"id":2,"prices":{"axe":5,"hat":2}}`, ""},
		{`{"id":2,"rate":1,"tax":1}`, None, "", refused + "config.rate: unknown field (the fields here are id, prices); config.tax: unknown field"},
		{`{"id":2,"rate":1}`, Any, `{"id":2,"prices":{"axe":5,"hat":2}}`, "config.rate: unknown field"},
		{`{"prices":{"axe":"x","hat":9}}`, None, "", refused + "config.prices.axe"},
		{`{"prices":{"axe":"x","hat":9}}`, Any, `{"id":1,"prices":{"axe":5,"hat":9}}`, "config.prices.axe"},
		{`{"id":13}`, None, "", refused + "all of them: config.prices: unlucky"},
		{`{"id":13}`, Any, file, "all of them: config.prices: unlucky"},
		{`{"id":14}`, Any, "", "the database is down"},
	} {
		_, ignored, err := Fit([]byte(file), []byte(c.settings), c.tolerance, try)
		config, _ := json.Marshal(got)
		why := strings.Join(ignored, "; ")
		if err != nil {
			config, why = nil, err.Error()
		}
		if string(config) != c.want || !strings.HasPrefix(why, c.why) || c.why == "" && why != "" {
			t.Errorf("%s at tolerance %d gave %s, %q", c.settings, c.tolerance, config, why)
		}
	}
}

func TestFitBlamesTheConfigForItsOwnKey(t *testing.T) {
	try := func(config json.RawMessage) error {
		if path, message := guest.Strictly.Decode(config, new(struct{ Cost int })); message != "" {
			return &step.ConfigError{Path: path, Message: message}
		}
		return nil
	}
	for settings, want := range map[string]string{
		`{"price":7}`:               "config.price: unknown field",
		`{"cost":7}`:                "config.price: unknown field",
		`{"price":null,"cost":"x"}`: "it does not take these live settings: config.cost",
		`{"price":null,"cost":7}`:   "<nil>",
	} {
		if _, _, err := Fit([]byte(`{"price":3}`), []byte(settings), None, try); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", settings, err)
		}
	}
}

func TestFitNamesOnlySoManyRefusals(t *testing.T) {
	settings, tries := map[string]int{}, 0
	for i := range 1000 {
		settings[fmt.Sprint(i)] = i
	}
	patch, _ := json.Marshal(settings)
	_, _, err := Fit(nil, patch, None, func(json.RawMessage) error {
		tries++
		return &step.ConfigError{Path: []string{fmt.Sprint(tries)}, Message: "no"}
	})
	if tries != maxReasons+1 || !strings.HasSuffix(fmt.Sprint(err), "config.10: no; and more") {
		t.Errorf("%d tries gave %v", tries, err)
	}
}

func TestCoversFindsASecretAtAnyDepth(t *testing.T) {
	const config = `{"shop":{"key":"***","fee":1},"rate":2}`
	for settings, want := range map[string]string{`{"shop":{"Key":"new"}}`: "shop.key", `{"shop":{"fee":2},"rate":3}`: ""} {
		if got := strings.Join(Covers([]byte(config), []byte(settings), "***"), "."); got != want {
			t.Errorf("%s covers %q", settings, got)
		}
	}
}
