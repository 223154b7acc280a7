package history

import (
	"cmp"
	"sort"
	"time"
)

const (
	day    = 24 * time.Hour
	finest = 5 * time.Minute
)

// step returns the resolution at which changes of some age are kept.
func step(age time.Duration) time.Duration {
	switch {
	case age < 8*day:
		return finest
	case age < 90*day:
		return time.Hour
	default:
		return day
	}
}

// Thin keeps only the last change in each step. A metric's first value stays,
// and so do its values at the start and end of each session.
func (h *History) Thin(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	today := dayOf(now.UnixMilli())
	for metric, s := range h.series {
		points := s.all()
		kept := points[:1]
		for i, p := range points[1:] {
			// Whole days age at once, so each is rewritten only twice.
			age := time.Duration(today-dayOf(p.at())) * day
			if next := i + 2; next < len(points) && h.supersedes(points[next], p, step(age)) {
				h.unsaved[dayOf(p.at())] = true
			} else {
				kept = append(kept, p)
			}
		}
		h.series[metric] = newSeries(kept) // Rebuilding also refills the blocks that edits have split.
	}
}

// supersedes reports whether next makes the point before it needless.
func (h *History) supersedes(next, p point, step time.Duration) bool {
	if p.at()/step.Milliseconds() != next.at()/step.Milliseconds() {
		return false
	}
	between := func(t time.Time) bool { return p.at() <= t.UnixMilli() && t.UnixMilli() < next.at() }
	i := sort.Search(len(h.sessions), func(i int) bool { return h.sessions[i].End.UnixMilli() >= p.at() })
	return i == len(h.sessions) || !between(h.sessions[i].Start) && !between(h.sessions[i].End)
}

func byTime(p, q point) int { return cmp.Compare(p.at(), q.at()) }
