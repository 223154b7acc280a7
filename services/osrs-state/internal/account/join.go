package account

import (
	"maps"
	"slices"
	"time"
)

// clockSlack is how far in the future a time may be. One further ahead was taken while the hub's clock was wrong.
const clockSlack = time.Minute

// unlessFuture returns t, or zero if it lies in the future. Otherwise a clock that
// was once a year ahead would block every new observation for a year.
func unlessFuture(t, now time.Time) time.Time {
	if t.After(now.Add(clockSlack)) {
		return time.Time{}
	}
	return t
}

// latest returns the later of two times, ignoring one that is in the future.
func latest(a, b, now time.Time) time.Time {
	if unlessFuture(b, now).After(unlessFuture(a, now)) {
		return b
	}
	return a
}

// later reports whether stamp a is after b, ignoring times that are in the future.
func later(a, b Stamp, now time.Time) bool {
	a.At, b.At = unlessFuture(a.At, now), unlessFuture(b.At, now)
	a.Visit, b.Visit = unlessFuture(a.Visit, now), unlessFuture(b.Visit, now)
	a.Found, b.Found = unlessFuture(a.Found, now), unlessFuture(b.Found, now)
	return a.After(b)
}

// join combines two versions of a part. The newer is the base, and fill adds to
// it the rows that only the older has, or has better.
func join[T any](a, b *Known[T], now time.Time, fill func(r *rows, older, newer T) T) *Known[T] {
	switch {
	case b == nil:
		return a
	case a == nil:
		a = &Known[T]{}
	case !later(b.Stamp, a.Stamp, now):
		a, b = b, a
	}
	if fill == nil {
		return b
	}
	r := &rows{older: dates{a.Stamp, a.Rows}, newer: dates{b.Stamp, b.Rows}, now: now}
	value := fill(r, a.Value, b.Value)
	return &Known[T]{Value: value, Stamp: b.Stamp, Rows: r.joined}
}

// dates gives the stamp of each row of a Known.
type dates struct {
	whole Stamp
	rows  map[string]Stamp
}

func (d dates) of(key string) Stamp {
	if stamp, ok := d.rows[key]; ok {
		return stamp
	}
	return d.whole
}

// rows decides which version each row is taken from, and records its stamp.
type rows struct {
	older, newer dates
	now          time.Time
	joined       map[string]Stamp
}

// takeOlder reports whether a row comes from the older version, and records the stamp of the version chosen.
func (r *rows) takeOlder(key string, inOlder, inNewer bool) bool {
	older, newer := r.older.of(key), r.newer.of(key)
	take := inOlder && (!inNewer || later(older, newer, r.now))
	stamp := newer
	if take {
		stamp = older
	}
	if (inOlder || inNewer) && stamp != r.newer.whole {
		if r.joined == nil {
			r.joined = map[string]Stamp{}
		}
		r.joined[key] = stamp
	}
	return take
}

// joinField joins a single value, whose zero means absent.
func joinField[V comparable](r *rows, key string, older, newer V) V {
	var absent V
	if r.takeOlder(key, older != absent, newer != absent) {
		return older
	}
	return newer
}

// joinMap joins two versions of a map of rows. Each row comes from the version that saw it last.
func joinMap[V any](r *rows, prefix string, older, newer map[string]V) map[string]V {
	if older == nil && newer == nil {
		return nil
	}
	joined := make(map[string]V, len(newer))
	maps.Copy(joined, older)
	maps.Copy(joined, newer)
	for key := range joined {
		old, inOlder := older[key]
		_, inNewer := newer[key]
		if r.takeOlder(prefix+key, inOlder, inNewer) {
			joined[key] = old
		}
	}
	return joined
}

// joinList joins lists of rows, and orders the result by key.
func joinList[V any](r *rows, prefix string, older, newer []V, key func(V) string) []V {
	byKey := joinMap(r, prefix, index(older, key), index(newer, key))
	joined := make([]V, 0, len(byKey))
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		joined = append(joined, byKey[k])
	}
	return joined
}

func index[K comparable, V any](list []V, key func(V) K) map[K]V {
	byKey := make(map[K]V, len(list))
	for _, v := range list {
		byKey[key(v)] = v
	}
	return byKey
}
