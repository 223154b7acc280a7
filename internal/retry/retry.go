// Package retry repeats an operation until it succeeds, with exponential back-off.
//
// It is github.com/cenkalti/backoff with the defaults of a service that runs for
// months: there is no limit on attempts or on total time, so only a context ends the loop.
package retry

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how long to wait between attempts.
type Policy struct {
	// The wait doubles from First to Longest. Without Longest, every wait is First.
	First, Longest time.Duration
	// Attempts, if set, limits the number of attempts.
	Attempts uint
	// ResetAfter, if set, starts the waits again from First after an attempt that ran
	// this long. It suits a supervised process, whose long run shows that it was healthy.
	ResetAfter time.Duration
	// OnRetry, if set, is called before each wait. It is not called once the context has ended.
	OnRetry func(err error, wait time.Duration)
}

// Permanent marks an error that another attempt would not cure. A nil error stays nil.
func Permanent(err error) error { return backoff.Permanent(err) }

// After wraps an error so that Do waits for the given time before the next attempt. If that is past the
// context's deadline, Do returns the error at once.
func After(err error, wait time.Duration) error {
	return waitError{err, &backoff.RetryAfterError{Duration: max(0, wait)}}
}

// waitError carries a wait for the backoff library, without changing the error's text.
type waitError struct {
	error
	wait *backoff.RetryAfterError
}

func (e waitError) Unwrap() []error { return []error{e.error, e.wait} }

// Do calls attempt at least once, and returns nil as soon as an attempt succeeds. It gives up on a
// Permanent error or after the last attempt, and returns that error. If ctx ends first, it returns the
// context's cause.
func (p Policy) Do(ctx context.Context, attempt func() error) error {
	waits := &backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: max(p.First, p.Longest), Multiplier: 2}
	deadline, hasDeadline := ctx.Deadline()
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		began := time.Now()
		err := attempt()
		if asked, ok := errors.AsType[waitError](err); ok && hasDeadline && asked.wait.Duration > time.Until(deadline) {
			return struct{}{}, Permanent(asked.error) // Waiting could only hide this error behind a timeout.
		}
		if p.ResetAfter > 0 && time.Since(began) >= p.ResetAfter {
			waits.Reset()
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0), backoff.WithMaxTries(p.Attempts), backoff.WithNotify(p.OnRetry))
	return err
}

// ParseAfter returns the time that a header such as Retry-After names, in seconds from now or as a date.
// It returns the zero time for any other value.
func ParseAfter(value string, now time.Time) time.Time {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		// The cap keeps the seconds from overflowing a Duration.
		return now.Add(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)))
	}
	date, _ := http.ParseTime(value) // The time is zero if the value is no date.
	return date
}
