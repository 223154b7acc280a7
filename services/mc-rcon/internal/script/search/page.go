package search

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	defaultLimit = 100

	// cursorFormat is the format of a cursor: a hash of the search, then the key of the last result
	// given.
	cursorFormat = "1_%x_%d_%d_%d_%x"
)

// page collects the nearest results after a cursor. Results may arrive in any order, and its
// memory is proportional to its limit. The cursor holds a position and not a count, so a world
// that changes between pages neither repeats nor hides the other results.
type page[T any] struct {
	center   world.Pos
	area     world.Area
	distance func(world.Pos) int64 // It returns the squared distance from the centre.
	limit    int
	search   uint32
	after    *key
	entries  []entry[T]
	total    int
	// more is set once a result has been dropped. None that comes after last can then be on the page.
	more bool
	last key
}

// key is a result's place in the order. Its tiebreak orders results that are in the same
// block.
type key struct {
	pos      world.Pos
	tiebreak uint32
}

type entry[T any] struct {
	key
	result T
}

// newPage starts a page for a query. filter is the script's other arguments as text, so that a
// cursor from a different search is refused.
func newPage[T any](q query, filter string) (*page[T], error) {
	center, area, err := q.place()
	if err != nil {
		return nil, err
	}
	dimension, _ := world.DimensionID(q.Dimension) // A bad name is refused when it is opened.
	distance := center.DistanceSquared
	if q.Y != nil {
		distance, filter = center.DistanceSquared3D, filter+" by height"
	}
	p := &page[T]{
		center:   center,
		area:     area,
		distance: distance,
		limit:    cmp.Or(q.Limit, defaultLimit),
		search:   crc32.ChecksumIEEE(fmt.Append(nil, dimension, center, area, filter)),
	}
	if q.Cursor == "" {
		return p, nil
	}
	var search uint32
	p.after = &key{}
	_, err = fmt.Sscanf(q.Cursor, cursorFormat, &search, &p.after.pos.X, &p.after.pos.Y, &p.after.pos.Z, &p.after.tiebreak)
	if err != nil || q.Cursor != p.cursor(*p.after) {
		return nil, proto.Errorf(proto.InvalidArguments,
			"That cursor is not from this search. Pass next_cursor with the same other arguments, or leave it out to start again.")
	}
	return p, nil
}

func (p *page[T]) add(k key, result T) { p.addLazily(k, func() T { return result }) }

// addLazily is add for a result that is costly to make. It is made only if it may be on the page.
func (p *page[T]) addLazily(k key, result func() T) {
	p.total++
	if p.after != nil && p.compare(k, *p.after) <= 0 || p.more && p.compare(k, p.last) > 0 {
		return
	}
	p.entries = append(p.entries, entry[T]{k, result()})
	if len(p.entries) >= 2*p.limit {
		p.trim()
	}
}

// trim sorts the entries, and drops those past the limit.
func (p *page[T]) trim() {
	slices.SortFunc(p.entries, func(a, b entry[T]) int { return p.compare(a.key, b.key) })
	if len(p.entries) > p.limit {
		p.entries, p.more, p.last = p.entries[:p.limit], true, p.entries[p.limit-1].key
	}
}

// excludes reports whether all of a box lies on earlier pages, or too far away for this one.
func (p *page[T]) excludes(box world.Box) bool {
	return p.after != nil && p.distance(box.Farthest(p.center)) < p.distance(p.after.pos) ||
		p.more && p.distance(box.Nearest(p.center)) > p.distance(p.last.pos)
}

// finishWithin is finish for results of uneven size. It ends the page where the budget runs out.
func (p *page[T]) finishWithin(budget *wire.Budget) (results []T, next string) {
	p.trim()
	fitting := slices.IndexFunc(p.entries, func(e entry[T]) bool { return !budget.Fits(e.result) })
	switch {
	// Not even one result fits, because the caller has spent the budget on the rest of its first page.
	// The cursor points before every result.
	case fitting == 0:
		return []T{}, p.cursor(key{pos: p.center})
	case fitting > 0:
		p.entries, p.more = p.entries[:fitting], true
	}
	return p.finish()
}

// finish returns the page, and the cursor of the next if there is one.
func (p *page[T]) finish() (results []T, next string) {
	p.trim()
	results = make([]T, len(p.entries))
	for i, e := range p.entries {
		results[i] = e.result
	}
	if p.more {
		next = p.cursor(p.entries[len(p.entries)-1].key)
	}
	return results, next
}

func (p *page[T]) compare(a, b key) int {
	if order := cmp.Compare(p.distance(a.pos), p.distance(b.pos)); order != 0 {
		return order
	}
	return cmp.Or(a.pos.Compare(b.pos), cmp.Compare(a.tiebreak, b.tiebreak))
}

func (p *page[T]) cursor(k key) string {
	return fmt.Sprintf(cursorFormat, p.search, k.pos.X, k.pos.Y, k.pos.Z, k.tiebreak)
}
