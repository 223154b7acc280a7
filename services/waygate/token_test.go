package main

import (
	"testing"
	"time"
)

func TestLifetimesAreReadInDaysToo(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30d": 720 * time.Hour, "90m": 90 * time.Minute, "1h30m": 90 * time.Minute,
		"30": 0, "0d": 0, "-1h": 0, "-1d": 0, "d": 0, "999999999d": 0, "soon": 0,
	} {
		if got, err := parseLifetime(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
