// Package times has max and min for time.Time, which the built-in functions do not take.
package times

import "time"

// Later returns the later of two times, or a if they are equal.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier returns the earlier of two times, or a if they are equal.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// EarlierKnown is Earlier for times of which either may be zero, which stands for unknown and is passed over.
func EarlierKnown(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
