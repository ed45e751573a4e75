// Package weather counts the days and gives each its weather. It runs in a
// child process, so it can be changed while people play.
package weather

import (
	"time"

	"github.com/gameserver/gameserver/framework"
)

// Plugin is the weather plugin.
var Plugin = framework.Plugin{Name: "weather", Version: "1.0.0", Setup: setup}

// Sky is the one row, "today", of weather.sky.
type Sky struct {
	Day int `json:"day"`
	// Kind is "sun", "rain" or "snow".
	Kind string `json:"kind"`
}

const today = "today"

func forecast(day int) string {
	cycle := []string{"sun", "sun", "sun", "rain"}
	return cycle[(day-1)%len(cycle)]
}

func setup(w *framework.World) error {
	config := struct {
		Day framework.Duration `json:"day"`
	}{Day: framework.Duration(time.Minute)}
	if err := w.Config(&config); err != nil {
		return err
	}
	if config.Day <= 0 {
		return framework.ConfigErrorf("day", "must be longer than 0s")
	}

	sky := framework.NewTable[Sky](w, "sky", framework.Saved)
	begin := func(day int) { sky.Set(today, Sky{Day: day, Kind: forecast(day)}) }
	dawn := framework.NewTimer(w, "dawn", func(string, struct{}) {
		yesterday, _ := sky.Get(today)
		begin(yesterday.Day + 1)
	})

	w.OnStart(func() {
		begin(1)
		dawn.Every("next", time.Duration(config.Day), struct{}{})
	})
	// A reload keeps the row and the timer. This shows a new forecast at once.
	w.OnRestore(func() {
		sky.Update(today, func(s *Sky) { s.Kind = forecast(s.Day) })
	})
	return nil
}
