package calendar

import (
	"strings"
	"testing"
	"time"
)

func TestAround(t *testing.T) {
	for _, c := range []struct{ calendar, at, last, next string }{
		{"daily", "2030-01-07 12:00", "2030-01-07 00:00", "2030-01-08 00:00"},
		{"daily", "2030-01-07 00:00", "2030-01-07 00:00", "2030-01-08 00:00"},
		{"  Daily IN Europe/Paris at 6:30\r\n", "2030-07-01 04:29", "2030-06-30 04:30", "2030-07-01 04:30"},
		{"weekly", "2030-01-06 23:59", "2029-12-31 00:00", "2030-01-07 00:00"},
		{"weekly on Sunday in Pacific/Auckland", "2030-01-05 11:00", "2030-01-05 11:00", "2030-01-12 11:00"},
		{"monthly on 31", "2030-03-01 00:00", "2030-02-28 00:00", "2030-03-31 00:00"},
		{"every 15m", "2030-01-07 12:14", "2030-01-07 12:00", "2030-01-07 12:15"},
		// The clocks skip midnight in Santiago and Beirut, and 02:30 in New York.
		{"daily in America/Santiago", "2024-09-08 03:30", "2024-09-07 04:00", "2024-09-08 04:00"},
		{"daily in Asia/Beirut", "2024-03-30 21:30", "2024-03-29 22:00", "2024-03-30 22:00"},
		{"daily at 02:30 in America/New_York", "2024-03-10 07:00", "2024-03-10 07:00", "2024-03-11 06:30"},
		// Samoa had no 30 December 2011.
		{"daily in Pacific/Apia", "2011-12-30 12:00", "2011-12-30 10:00", "2011-12-31 10:00"},
	} {
		const layout = "2006-01-02 15:04"
		rule, err := Parse(c.calendar)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(layout, c.at)
		if last, next := rule.Around(at); last.Format(layout) != c.last || next.Format(layout) != c.next {
			t.Errorf("%q around %s: got %s and %s, want %s and %s", c.calendar, c.at, last, next, c.last, c.next)
		}
	}
}

func TestADailyTimeComesOnceADayWhateverTheClocksDo(t *testing.T) {
	for _, text := range []string{"daily in America/Havana", "daily at 02:30 in Europe/Paris", "daily at 02:00 in Australia/Lord_Howe"} {
		rule, _ := Parse(text)
		count, from := 0, time.Date(2024, time.January, 1, 12, 0, 0, 0, time.UTC)
		for _, at := rule.Around(from); at.Before(from.AddDate(1, 0, 0)); _, at = rule.Around(at) {
			count++
		}
		if count != 366 {
			t.Errorf("%q came %d times in a leap year", text, count)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, cause := range map[string]string{
		"": "expected a form", "0 0 * * *": "expected a form", "every 10ms": "a second or more", "every monday": "weekly on monday", "daily at 24:00": "is not a time",
		"daily on monday": "only a weekly", "weekly on 8": "day of the week", "monthly on 32": "day of the month",
		"daily in Mars/Olympus": "time zone", "daily in Local": "time zone", "daily at 1:00 at 2:00": "at most once", "daily at": `found "at"`,
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want an error with %q", text, err, cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("monthly on 31 at 23:59 in Asia/Tokyo", int64(1_900_000_000))
	f.Add("every 7s", int64(-5))
	f.Fuzz(func(t *testing.T, text string, seconds int64) {
		rule, err := Parse(text)
		if at := time.Unix(seconds%(1<<33), 0); err == nil {
			if last, next := rule.Around(at); last.After(at) || !next.After(at) {
				t.Errorf("%s is not within %s and %s", at, last, next)
			}
		}
	})
}
