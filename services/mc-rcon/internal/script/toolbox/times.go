package toolbox

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
)

// A Period is the time that an argument names. First and Last both lie in it. They are
// equal for a moment such as "2h", and a day apart for a day such as "yesterday". An
// argument that means "from" takes First, and one that means "up to" takes Last.
type Period struct{ First, Last time.Time }

const day = 24 * time.Hour

var (
	agoPart = regexp.MustCompile(`(\d{1,5}(?:\.\d+)?) ?([a-z]+) ?`)
	// agoUnits has each unit's spellings. A plural is looked up without its "s".
	agoUnits = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day,
		"month": 30 * day, "y": 365 * day, "year": 365 * day,
	}
	// dayAndClock splits a text into a day and a time of day, either of which may be missing.
	dayAndClock  = regexp.MustCompile(`^(.*?)(?:(?:^| at | |t)(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m))?$`)
	clockLayouts = []string{"15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm"}
	// yearlessLayouts are the ways to write a date without its year.
	yearlessLayouts = []string{"Jan 2", "January 2", "2 Jan", "2 January"}
	// partsOfDays has the hours at which each part begins and ends, counted from today's midnight.
	partsOfDays = map[string][2]int{"last night": {-6, 6}, "this morning": {6, 12}, "this afternoon": {12, 18}, "this evening": {18, 24}}
	// lastUnit matches "last" or "past" before a length of time, with its number if it has one.
	lastUnit = regexp.MustCompile(`^(?:last|past) (\d*)`)
)

// ParseTime reads a time as people write it: "2h", "3 days ago" or "last week", "2026-03-03" or
// "mar 3", "yesterday 20:00", "friday", "8pm", "last night", "now", or RFC 3339. A time without a
// zone is in that of now. A weekday, a time of day or a date without a year means the latest one
// that has begun.
// name is the argument's name, for the error.
func ParseTime(name, text string, now time.Time) (Period, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700"} {
		if at, err := time.Parse(layout, strings.ToUpper(strings.TrimSpace(text))); err == nil {
			return Period{at, at}, nil
		}
	}
	words := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if ago, ok := parseAgo(words); ok {
		return Period{now.Add(-ago), now.Add(-ago)}, nil
	}
	if period, ok := parseCalendar(words, now); ok {
		return period, nil
	}
	return Period{}, proto.Errorf(proto.InvalidArguments,
		`%s is %.60q, which is not a time. Write it like "2h", "3d", "yesterday", "yesterday 20:00", "last night", "2026-03-03" or "2026-03-03T20:00:00Z".`, name, text)
}

// parseAgo reads a length of time, such as "1d12h", "2 hours ago" or "last week".
func parseAgo(words string) (ago time.Duration, ok bool) {
	const longest = 200 * 365 * day // A Duration overflows at 292 years.
	if words == "now" {
		return 0, true
	}
	words = strings.TrimSuffix(strings.TrimPrefix(words, "-"), " ago")
	if match := lastUnit.FindStringSubmatch(words); match != nil {
		words = cmp.Or(match[1], "1") + words[len(match[0]):]
	}
	if words == "" || agoPart.ReplaceAllString(words, "") != "" {
		return 0, false
	}
	var total float64
	for _, part := range agoPart.FindAllStringSubmatch(words, -1) {
		unit := agoUnits[part[2]]
		if unit == 0 && part[2] != "ms" {
			unit = agoUnits[strings.TrimSuffix(part[2], "s")]
		}
		if unit == 0 {
			return 0, false
		}
		number, _ := strconv.ParseFloat(part[1], 64) // The pattern has matched a number.
		total += number * float64(unit)
	}
	return time.Duration(min(total, float64(longest))), true
}

// parseCalendar reads a day, a time of day, or both.
func parseCalendar(words string, now time.Time) (Period, bool) {
	if hours, ok := partsOfDays[words]; ok {
		year, month, today := now.Date()
		return Period{time.Date(year, month, today, hours[0], 0, 0, 0, now.Location()), time.Date(year, month, today, hours[1], 0, 0, 0, now.Location())}, true
	}
	parts := dayAndClock.FindStringSubmatch(words)
	midnight, ok := parseDay(parts[1], now)
	if !ok || words == "" {
		return Period{}, false
	}
	if parts[2] == "" {
		return Period{midnight, midnight.AddDate(0, 0, 1).Add(-time.Nanosecond)}, true
	}
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, strings.ReplaceAll(parts[2], " ", "")); err == nil {
			at := time.Date(midnight.Year(), midnight.Month(), midnight.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if parts[1] == "" && at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return Period{at, at}, true
		}
	}
	return Period{}, false
}

// parseDay returns the start of the named day. No name means today.
func parseDay(name string, now time.Time) (time.Time, bool) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch name {
	case "", "today":
		return today, true
	case "yesterday":
		return today.AddDate(0, 0, -1), true
	}
	weekday, beforeToday := strings.CutPrefix(name, "last ")
	for back := range 8 {
		if date := today.AddDate(0, 0, -back); strings.EqualFold(weekday, date.Weekday().String()) && (back > 0 || !beforeToday) {
			return date, true
		}
	}
	for _, year := range []int{today.Year(), today.Year() - 1} {
		for _, layout := range yearlessLayouts {
			if date, err := time.ParseInLocation("2006 "+layout, strconv.Itoa(year)+" "+name, now.Location()); err == nil && !date.After(today) {
				return date, true
			}
		}
	}
	date, err := time.ParseInLocation(time.DateOnly, name, now.Location())
	return date, err == nil
}
