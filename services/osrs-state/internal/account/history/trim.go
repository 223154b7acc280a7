package history

import "slices"

// maxChanges is twice what a year of nonstop play leaves after thinning. Each
// later year adds a tenth of that.
const maxChanges = 250_000

// trim drops the oldest points once the history is past maxChanges. It goes down to nine tenths of the cap, so
// that the writes which this causes are rare.
func (h *History) trim() {
	size := 0
	for _, s := range h.series {
		size += s.size
	}
	if size <= maxChanges {
		return
	}
	// A point can be dropped if the history begins at or after the next point of its metric. Those
	// times are sorted to find where to begin.
	successors := make([]int64, 0, size)
	for _, s := range h.series {
		for _, p := range s.all()[1:] {
			successors = append(successors, p.at())
		}
	}
	slices.Sort(successors)
	h.beginAt(successors[size-maxChanges*9/10])
}

// beginAt drops the points before a time, and gives each metric its value as of then.
func (h *History) beginAt(at int64) {
	for metric, s := range h.series {
		points := s.all()
		past := countUpTo(points, at)
		if past == 0 {
			continue
		}
		for _, p := range points[:past] {
			h.unsaved[dayOf(p.at())] = true
		}
		h.series[metric] = newSeries(append([]point{{at, points[past-1].value()}}, points[past:]...))
	}
	h.unsaved[dayOf(at)] = true
}
