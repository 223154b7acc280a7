package history

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const (
	secondsPerDay = 24 * 60 * 60
	// maxStepBack is the most that a log's clock goes back without midnight having passed, as it
	// does at the end of summer time.
	maxStepBack = 2 * 60 * 60
	// maxEventBytes and maxTextBytes cap the events and the text that are read from one file.
	maxEventBytes = 64 << 20
	maxTextBytes  = 4 << 30
	// beforeFile is a special value for a record's second. It means the time of the previous file's
	// last line.
	beforeFile = -1
)

// A digest holds the events of one file. Its times are seconds on the server's clock, counted
// from the midnight before the first line, so that it does not depend on the date or the zone.
type digest struct {
	summary
	// all has a record of every event, and brief leaves out chat and commands, which are most of
	// them. Both are compressed.
	all, brief []byte

	// The fields below are not cached, and are worked out again for each query.
	firstDay     time.Time // firstDay is midnight before the first line, in the log's zone.
	previousLine time.Time // previousLine is the time of the previous file's last line.
	modified     time.Time // modified is the file's modification time.
	guessedDay   bool      // guessedDay is set if nothing confirms firstDay.
}

// summary is the part of a digest that is stored as JSON.
type summary struct {
	Dated       bool // Dated is set if any line has a time.
	First, Last int
	HeaderDate  string // HeaderDate is the first line's date, which only Forge writes.
	End         gamelog.State
}

func isBrief(kind string) bool { return kind != gamelog.EventChat && kind != gamelog.EventCommand }

// readDigest makes a file's digest, given the tracker's state at the start of the file. With an error
// it returns what it has read so far.
func readDigest(ctx context.Context, file *gamelog.File, parser gamelog.Parser, state gamelog.State) (*digest, error) {
	state.Online, state.LoggedIn = maps.Clone(state.Online), maps.Clone(state.LoggedIn)
	b := builder{tracker: gamelog.Tracker{Parser: parser, State: state}, lastOfRun: beforeFile}
	var size int64
	err := file.Lines(func(line string) error {
		if size += int64(len(line)) + 1; size > maxTextBytes || len(b.all) > maxEventBytes {
			return fmt.Errorf("it has more than %d GiB of text or %d MiB of events, so its end was not read", maxTextBytes>>30, maxEventBytes>>20)
		}
		b.add(line)
		return ctx.Err()
	})
	b.End = b.tracker.State
	return &digest{summary: b.summary, all: s2.Encode(nil, b.all), brief: s2.Encode(nil, b.brief)}, err
}

// builder collects a digest line by line.
type builder struct {
	summary
	tracker    gamelog.Tracker
	all, brief []byte
	// lastOfRun is the second at which the server was last seen running, which dates the end of that
	// run when a new one starts. Each start begins a new file, so it is normally beforeFile, unless
	// logs were concatenated.
	lastOfRun int
}

func (b *builder) add(line string) {
	before := b.tracker.Phase
	event := b.tracker.Read(line)
	if !b.tracker.Dated {
		return
	}
	second := b.Last - b.Last%secondsPerDay + int(b.tracker.Clock.Seconds())
	switch {
	case !b.Dated:
		b.Dated, b.First, b.HeaderDate = true, second, b.tracker.Date
	case second < b.Last-maxStepBack:
		second += secondsPerDay
	case second > b.Last+secondsPerDay-60 && second >= secondsPerDay:
		second -= secondsPerDay // Two threads logged out of order at midnight.
	}
	b.Last = max(b.Last, second)

	if b.tracker.Phase == gamelog.PhaseStarting && before != gamelog.PhaseStarting {
		// The event is a crash if the previous run logged no stop, and is empty otherwise.
		b.append(b.lastOfRun, event)
		b.append(b.lastOfRun, gamelog.Event{Kind: serverDown})
		return
	}
	b.append(second, event)
	if event.Kind != "" {
		b.lastOfRun = second
	}
}

func (b *builder) append(second int, event gamelog.Event) {
	if event.Kind == gamelog.EventDeath && event.Unconfirmed {
		event.Kind = unconfirmedDeath
	} else if event.Kind == "" || event.Unconfirmed {
		return
	}
	r := record{second, event}
	if b.all = r.appendTo(b.all); isBrief(event.Kind) {
		b.brief = r.appendTo(b.brief)
	}
}

// date works out the day of the digest's first line. Forge's lines have it, and so has an
// archive's name. Otherwise it counts back from the file's modification time.
func (d *digest) date(file *gamelog.File, zone *time.Location) {
	const clockSkew, widestZoneGap = 5 * time.Minute, 15 * time.Hour
	d.modified = file.ModTime()
	midnights := d.Last / secondsPerDay
	setDay := func(day time.Time, shift int) {
		d.firstDay = time.Date(day.Year(), day.Month(), day.Day()+shift, 0, 0, 0, 0, zone)
	}
	if day, err := time.Parse("02Jan2006", d.HeaderDate); err == nil {
		setDay(day, 0)
		return
	}
	if day, isArchive := file.Date(); isArchive {
		setDay(day, 0)
		if d.timeOf(d.Last).After(d.modified.Add(widestZoneGap)) {
			setDay(day, -midnights) // The archive is named after its last day.
		}
		return
	}
	setDay(d.modified.In(zone), -midnights)
	if d.timeOf(d.Last).After(d.modified.Add(clockSkew)) {
		setDay(d.firstDay, -1)
	}
	d.guessedDay = d.modified.Sub(d.timeOf(d.Last)) > clockSkew
}

// correctForSummerTime shifts an archive's times by an hour if it was written before a daylight saving
// change that its fixed zone does not know of. began is the modification time of the archive before
// it, which the server made as it wrote this one's first line.
func (d *digest) correctForSummerTime(began time.Time) {
	first := d.timeOf(d.First)
	ahead := first.Sub(began)
	if began.IsZero() || (ahead.Abs()-time.Hour).Abs() > time.Minute {
		return
	}
	_, offset := first.Zone()
	year, month, day := d.firstDay.Date()
	d.firstDay = time.Date(year, month, day, 0, 0, 0, 0, time.FixedZone("", offset+int(ahead.Round(time.Hour).Seconds())))
}

// timeOf returns the time of one of the digest's seconds.
func (d *digest) timeOf(second int) time.Time {
	if second == beforeFile && !d.previousLine.IsZero() {
		return d.previousLine
	}
	year, month, day := d.firstDay.Date()
	return time.Date(year, month, day, 0, 0, max(second, 0), 0, d.firstDay.Location())
}
