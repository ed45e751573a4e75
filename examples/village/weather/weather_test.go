package weather

import (
	"testing"
	"time"

	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestDaysPassThroughCrashesAndRestarts(t *testing.T) {
	w := worldtest.Config{CheckDeterminism: true, PluginConfigs: map[string]any{"weather": map[string]any{"day": "1s"}}}.New(t, Plugin)
	ann := w.Join("ann")
	w.Advance(1500 * time.Millisecond)
	w.Crash()
	w.Advance(time.Second)
	if err := w.Restart(); err != nil {
		t.Fatal(err)
	}
	w.Advance(time.Second)

	if got, want := worldtest.Row[Sky](ann, "weather.sky", today), (Sky{Day: 4, Kind: "rain"}); got != want {
		t.Errorf("the sky is %+v, want %+v", got, want)
	}
}

func TestADayNeedsALength(t *testing.T) {
	config := worldtest.Config{PluginConfigs: map[string]any{"weather": map[string]any{"day": "0s"}}}
	if config.Check(t, Plugin) == nil {
		t.Error("a day of 0s was accepted")
	}
}
