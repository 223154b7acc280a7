package agent

import (
	"time"

	"golang.org/x/time/rate"
)

const (
	warnInterval = 20 * time.Second
	// maxTracked is the number of players at which the limiter forgets them all. It is far more
	// than ask in any one minute.
	maxTracked = 10_000
)

// limiter limits the rate of each player's questions. It goes by when they were asked, so that
// those which piled up during a restart are not taken for a burst. It is not safe for concurrent
// use.
type limiter struct {
	perMinute int
	players   map[string]*pace
}

type pace struct {
	questions *rate.Limiter
	warnedAt  time.Time
}

func newLimiter(perMinute int) *limiter { return &limiter{perMinute, map[string]*pace{}} }

func (l *limiter) of(key string) *pace {
	if l.players[key] == nil {
		if len(l.players) >= maxTracked {
			clear(l.players)
		}
		l.players[key] = &pace{questions: rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)}
	}
	return l.players[key]
}

func (l *limiter) allow(key string, at time.Time) bool {
	return l.perMinute == 0 || l.of(key).questions.AllowN(at, 1)
}

func (l *limiter) shouldWarn(key string, at time.Time) bool {
	p := l.of(key)
	if at.Sub(p.warnedAt) < warnInterval {
		return false
	}
	p.warnedAt = at
	return true
}
