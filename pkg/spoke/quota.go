package spoke

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The event quota keeps one noisy game from pushing the others out of the stream.
const (
	eventsPerSecond = 50
	eventBurst      = 1000
	eventBytesADay  = 16 << 20
	eventByteBurst  = 4 << 20

	// A run of dropped events or refused calls is reported once it has been over for floodOver, or has
	// lasted for longestFlood.
	floodOver    = time.Second
	longestFlood = time.Minute
)

type quota struct {
	mu        sync.Mutex
	events    *rate.Limiter
	bytes     *rate.Limiter
	dropped   int
	firstDrop time.Time
	lastDrop  time.Time
}

func newQuota(bytesADay float64, byteBurst int) *quota {
	return &quota{
		events: rate.NewLimiter(eventsPerSecond, eventBurst),
		bytes:  rate.NewLimiter(rate.Limit(bytesADay/(24*time.Hour).Seconds()), byteBurst),
	}
}

// allow charges an event to the quota, or counts it as dropped.
func (q *quota) allow(size int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if q.events.TokensAt(now) >= 1 && q.bytes.AllowN(now, size) {
		return q.events.AllowN(now, 1)
	}
	if q.dropped == 0 {
		q.firstDrop = now
	}
	q.dropped++
	q.lastDrop = now
	return false
}

// takeDropped returns how many events were dropped, or 0 if no report is due yet.
func (q *quota) takeDropped() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if time.Since(q.lastDrop) < floodOver && time.Since(q.firstDrop) < longestFlood {
		return 0
	}
	count := q.dropped
	q.dropped = 0
	return count
}
