package history

import (
	"encoding/binary"
	"slices"
	"sort"
)

// blockPoints is the most points in a block. A read unpacks one block, and a change two.
const blockPoints = 64

// point is a Unix time in milliseconds, and the value from then on.
type point [2]int64

func (p point) at() int64    { return p[0] }
func (p point) value() int64 { return p[1] }

// series is one metric's points in order of time. It is never empty. The points
// are delta-encoded, which takes about a third of the memory of a plain list.
type series struct {
	blocks []block
	size   int
	// last is the newest point, and tail the number of points in the last block.
	last point
	tail int
}

// block is a run of points: the first, and for each later one its time and its
// value as varint differences from the one before.
type block struct {
	first  point
	deltas []byte
}

func newSeries(points []point) *series {
	s := &series{}
	s.append(points)
	return s
}

// append adds points that are no earlier than the last.
func (s *series) append(points []point) {
	for _, p := range points {
		if s.size == 0 || s.tail == blockPoints {
			s.blocks, s.tail = append(s.blocks, block{first: p}), 0
		} else {
			b := &s.blocks[len(s.blocks)-1]
			b.deltas = binary.AppendUvarint(b.deltas, uint64(p.at()-s.last.at()))
			b.deltas = binary.AppendVarint(b.deltas, p.value()-s.last.value())
			if s.tail == blockPoints-1 {
				b.deltas = slices.Clone(b.deltas) // This frees the full block's spare capacity.
			}
		}
		s.last, s.tail, s.size = p, s.tail+1, s.size+1
	}
}

// unpack appends the points of blocks to points.
func unpack(points []point, blocks ...block) []point {
	for _, b := range blocks {
		p := b.first
		points = append(points, p)
		for rest := b.deltas; len(rest) > 0; {
			later, n := binary.Uvarint(rest)
			more, m := binary.Varint(rest[n:])
			p, rest = point{p.at() + int64(later), p.value() + more}, rest[n+m:]
			points = append(points, p)
		}
	}
	return points
}

// blockAt returns the index of the block that a time falls in, or 0 for a time before all.
func (s *series) blockAt(at int64) int {
	return max(0, sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].first.at() > at })-1)
}

func (s *series) first() point { return s.blocks[0].first }

func (s *series) all() []point { return unpack(make([]point, 0, s.size), s.blocks...) }

// valueAt returns the metric's value at a time. Before the first point, that is the first value.
func (s *series) valueAt(at int64) int64 {
	points := unpack(make([]point, 0, blockPoints), s.blocks[s.blockAt(at)])
	return points[max(0, countUpTo(points, at)-1)].value()
}

// between returns the points from one time to another, both included.
func (s *series) between(from, to int64) []point {
	points := unpack(nil, s.blocks[s.blockAt(from-1):s.blockAt(to)+1]...)
	return points[countUpTo(points, from-1):countUpTo(points, to)]
}

// insert adds a run of points, between the first and the last of which the series has none.
func (s *series) insert(run []point) {
	at := run[0].at()
	if at >= s.last.at() {
		s.append(run)
		return
	}
	s.edit(at, func(around []point) []point { return slices.Insert(around, countUpTo(around, at), run...) })
}

// edit replaces the points around a time with what change makes of them. Those
// include at least two points up to that time, if the series has them.
func (s *series) edit(at int64, change func(points []point) []point) {
	end := s.blockAt(at) + 1
	start := end - 1
	if start > 0 && (len(s.blocks[start].deltas) == 0 || secondAt(s.blocks[start]) > at) {
		start--
	}
	points := unpack(make([]point, 0, (end-start)*blockPoints+1), s.blocks[start:end]...)
	s.size -= len(points)
	changed := newSeries(change(points))
	if end == len(s.blocks) {
		s.last, s.tail = changed.last, changed.tail
	}
	s.blocks, s.size = slices.Replace(s.blocks, start, end, changed.blocks...), s.size+changed.size
}

// secondAt returns the time of the second point of a block that has one.
func secondAt(b block) int64 {
	later, _ := binary.Uvarint(b.deltas)
	return b.first.at() + int64(later)
}

// countUpTo returns how many points are at or before a time.
func countUpTo(points []point, at int64) int {
	return sort.Search(len(points), func(i int) bool { return points[i].at() > at })
}
