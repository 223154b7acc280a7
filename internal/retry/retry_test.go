package retry

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var errDown = errors.New("down")

func TestWaitsDoubleAndStartAgainAfterAHealthyRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		p := Policy{First: 1, Longest: 4, ResetAfter: time.Hour, OnRetry: func(_ error, wait time.Duration) { waits = append(waits, wait) }}
		err := p.Do(t.Context(), func() error {
			switch len(waits) {
			case 4:
				time.Sleep(time.Hour)
			case 6:
				return Permanent(errDown)
			}
			return errors.New("passing")
		})
		if !errors.Is(err, errDown) || !slices.Equal(waits, []time.Duration{1, 2, 4, 4, 1, 2}) {
			t.Errorf("got %v after waiting %v", err, waits)
		}
	})
}

func TestOnlyTheContextEndsALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		if err := (Policy{First: time.Minute}).Do(ctx, func() error { return errDown }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestParseAfterReadsSecondsAndDates(t *testing.T) {
	now := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Time{
		"0":                             now,
		"1.5":                           now.Add(1500 * time.Millisecond),
		"1e30":                          now.Add(math.MaxInt32 * time.Second),
		"Sat, 01 Jan 2000 00:10:00 GMT": now.Add(10 * time.Minute),
		"":                              {},
		"-3":                            {},
		"NaN":                           {},
	} {
		if got := ParseAfter(value, now); !got.Equal(want) {
			t.Errorf("%q gave %v, want %v", value, got, want)
		}
	}
}

func TestAWaitPastTheDeadlineReturnsItsErrorAtOnce(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	limited := errors.New("rate limit")
	if err := (Policy{}).Do(ctx, func() error { return After(limited, time.Hour) }); !errors.Is(err, limited) || ctx.Err() != nil {
		t.Errorf("got %v, and the context has %v", err, ctx.Err())
	}
}
