// Package calendar reads and works out the times of a framework.Calendar.
//
// Cron libraries pass over a day whose time the clocks skip, which for midnight in
// Santiago or Beirut would lose a daily reward once a year.
package calendar

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for a machine with no zones of its own
)

// Rule is a parsed calendar.
type Rule struct {
	period period
	// interval is set for the period every.
	interval time.Duration
	// day is a weekday or a day of the month.
	day, hour, minute int
	zone              *time.Location
}

type period string

const (
	every   period = "every"
	daily   period = "daily"
	weekly  period = "weekly"
	monthly period = "monthly"
)

// Parse reads a calendar. Only a zone's name is sensitive to letter case.
func Parse(text string) (Rule, error) {
	words := strings.Fields(text)
	r := Rule{day: 1, zone: time.UTC}
	if len(words) > 0 {
		r.period, words = period(strings.ToLower(words[0])), words[1:]
	}
	if err := r.read(words); err != nil {
		return r, fmt.Errorf(`the calendar %.80q: %w`, text, err)
	}
	return r, nil
}

func (r *Rule) read(words []string) (err error) {
	switch r.period {
	case every:
		if r.interval, err = time.ParseDuration(strings.ToLower(strings.Join(words, " "))); err != nil || r.interval < time.Second || r.interval%time.Millisecond != 0 {
			return errors.New(`expected a duration of a second or more, such as 15m, or a form such as "weekly on monday"`)
		}
		return nil
	case daily, weekly, monthly:
	default:
		return errors.New(`expected a form such as "daily at 00:00 in Europe/Paris", "weekly on monday", "monthly on 1" or "every 15m"`)
	}
	clauses := map[string]func(string) error{"on": r.readDay, "at": r.readTime, "in": r.readZone}
	for ; len(words) > 0 && err == nil; words = words[2:] {
		word := strings.ToLower(words[0])
		read := clauses[word]
		if delete(clauses, word); read == nil || len(words) == 1 {
			return fmt.Errorf(`expected "on DAY", "at HH:MM" or "in ZONE", each at most once, and found %.40q`, words[0])
		}
		err = read(words[1])
	}
	return err
}

func (r *Rule) readDay(word string) (err error) {
	switch r.period {
	case weekly:
		for r.day = range 7 {
			if strings.EqualFold(word, time.Weekday(r.day).String()) {
				return nil
			}
		}
		return fmt.Errorf("%.40q is not a day of the week", word)
	case monthly:
		if r.day, err = strconv.Atoi(word); err != nil || r.day < 1 || r.day > 31 {
			return fmt.Errorf("%.40q is not a day of the month, from 1 to 31", word)
		}
		return nil
	default:
		return errors.New("only a weekly or monthly one names a day")
	}
}

func (r *Rule) readTime(word string) error {
	t, err := time.Parse("15:04", word)
	if err != nil {
		return fmt.Errorf("%.40q is not a time from 00:00 to 23:59", word)
	}
	r.hour, r.minute = t.Hour(), t.Minute()
	return nil
}

// zones spares each parse the reading of a file.
var zones sync.Map

func (r *Rule) readZone(name string) (err error) {
	if known, ok := zones.Load(name); ok {
		r.zone, _ = known.(*time.Location)
		return nil
	}
	// Nodes may differ in their local zone.
	if r.zone, err = time.LoadLocation(name); err != nil || r.zone == time.Local {
		return fmt.Errorf("%.40q is not a time zone, such as Europe/Paris or UTC; letter case counts", name)
	}
	zones.Store(r.zone.String(), r.zone)
	return nil
}

// Around returns the latest of the rule's times that is not after t, and the one that follows it.
func (r Rule) Around(t time.Time) (last, next time.Time) {
	if r.period == every {
		step := r.interval.Milliseconds()
		last = time.UnixMilli(t.UnixMilli() - (t.UnixMilli()%step+step)%step).UTC()
		return last, last.Add(r.interval)
	}
	local, n := t.In(r.zone), 1
	for r.nth(local, n).After(t) {
		n--
	}
	last = r.nth(local, n)
	for next = last; !next.After(t); n++ {
		next = r.nth(local, n+1)
	}
	return last.UTC(), next.UTC()
}

// nth is the rule's time in the nth day, week or month from that of local.
func (r Rule) nth(local time.Time, n int) time.Time {
	year, month, day := local.Date()
	switch r.period {
	case weekly:
		day += r.day - int(local.Weekday()) + 7*n
	case monthly:
		month += time.Month(n)
		day = min(r.day, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day())
	default:
		day += n
	}
	t := time.Date(year, month, day, r.hour, r.minute, 0, 0, r.zone)
	// Where the clocks skip that time, t lies on either side of the jump.
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	switch t.Add(time.Duration(offset) * time.Second).Compare(time.Date(year, month, day, r.hour, r.minute, 0, 0, time.UTC)) {
	case -1:
		return end
	case 1:
		return start
	default:
		return t
	}
}
