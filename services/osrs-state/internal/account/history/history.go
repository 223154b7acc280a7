// Package history keeps how an account's numbers changed.
//
// Each metric is a sorted list of changes in memory, so a read is a binary search
// however long the history is. It is stored as one record for each day.
package history

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A metric's name is one of the first four prefixes followed by a skill, boss or quest, or one of
// the other constants alone.
const (
	XP    = "xp/"
	Level = "level/"
	Kills = "kills/"
	Quest = "quest/" // Its value is 1 when the quest is finished.

	QuestPoints = "questPoints"
	// BankValue counts untradeable items by their tradeable parts.
	BankValue = "bankWorth"
	// BankValueWithoutParts is what earlier releases recorded instead. It is kept
	// apart, so that the difference between the two does not pass for a gain.
	BankValueWithoutParts = "bankValue"
)

const (
	maxMetrics = 1000
	// maxName caps a metric's name, because each stored day repeats the names. It is over twice the
	// length of the longest quest's.
	maxName = 128
)

// History holds the metrics and play sessions of one account. It is safe for concurrent use.
type History struct {
	mu       sync.RWMutex
	series   map[string]*series
	sessions []Session
	unsaved  map[Day]bool
}

// New returns an empty history.
func New() *History {
	return &History{series: map[string]*series{}, unsaved: map[Day]bool{}}
}

// Record notes the values that differ from what was known at that time.
func (h *History) Record(at time.Time, values map[string]int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for metric, value := range values {
		if h.hasRoomFor(metric) {
			h.record(metric, point{at.UnixMilli(), value})
		}
	}
	h.trim()
}

func (h *History) hasRoomFor(metric string) bool {
	return h.series[metric] != nil || len(h.series) < maxMetrics && len(metric) <= maxName
}

// record adds one point, unless the metric already had that value. The point replaces the one before it if both
// are in the same five minutes.
func (h *History) record(metric string, p point) {
	switch s := h.series[metric]; {
	case s == nil:
		h.series[metric] = newSeries([]point{p})
	case p.at() > s.last.at() && p.value() != s.last.value() && !h.supersedes(p, s.last, finest):
		s.append([]point{p})
	case s.first().at() <= p.at() && s.valueAt(p.at()) == p.value():
		return
	default:
		s.edit(p.at(), func(points []point) []point {
			i := countUpTo(points, p.at())
			if i > 0 && points[i-1].at() == p.at() || i > 1 && h.supersedes(p, points[i-1], finest) {
				points[i-1] = p
				return points
			}
			return slices.Insert(points, i, p)
		})
	}
	h.unsaved[dayOf(p.at())] = true
}

// Combine returns a history with the changes and sessions of both.
func Combine(a, b *History) *History {
	combined := New()
	for _, h := range []*History{a, b} {
		h.mu.RLock()
		for _, s := range h.sessions {
			combined.addSession(s)
		}
		for metric, s := range h.series {
			if !combined.hasRoomFor(metric) {
				continue
			}
			points := s.all()
			for _, p := range points {
				combined.unsaved[dayOf(p.at())] = true
			}
			if earlier := combined.series[metric]; earlier != nil {
				points = append(earlier.all(), points...)
				slices.SortStableFunc(points, byTime)
			}
			combined.series[metric] = newSeries(slices.CompactFunc(points, func(p, q point) bool { return p.value() == q.value() }))
		}
		h.mu.RUnlock()
	}
	combined.trim()
	return combined
}

// Day is a UTC day, counted from 1970.
type Day int64

const dayMs = 24 * 60 * 60 * 1000

func dayOf(ms int64) Day { return Day(ms / dayMs) }

// Restore adds a stored day. Days may come in any order.
func (h *History) Restore(changes Changes) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for metric, points := range changes {
		switch s := h.series[metric]; {
		case len(points) == 0:
		case s == nil:
			h.series[metric] = newSeries(points)
		default:
			s.insert(points)
		}
	}
}

// Save passes each day that changed since it was last saved to put, and stops at
// the first error. It must not run at the same time as a change.
func (h *History) Save(put func(Day, Changes) error) error {
	var filled, emptied []Day
	changes := map[Day]Changes{}
	for _, day := range slices.Sorted(maps.Keys(h.unsaved)) {
		if changes[day] = h.changesOf(day); len(changes[day]) > 0 {
			filled = append(filled, day)
		} else {
			emptied = append(emptied, day)
		}
	}
	// A day is emptied only after the day that took over its values is stored.
	for _, day := range append(filled, emptied...) {
		if err := put(day, changes[day]); err != nil {
			return err
		}
		delete(h.unsaved, day)
	}
	return nil
}

// changesOf returns every metric's points on one day.
func (h *History) changesOf(day Day) Changes {
	changes := Changes{}
	start := int64(day) * dayMs
	for metric, s := range h.series {
		if ofDay := s.between(start, start+dayMs-1); len(ofDay) > 0 {
			changes[metric] = ofDay
		}
	}
	return changes
}
