package modelproxy

import (
	"net/http"
	"sync"
	"time"
)

// health tracks how the provider has been answering, so that an avatar's status can say what it waits for.
type health struct {
	mu       sync.Mutex
	inFlight int
	// heard is when the provider last sent something, or else when the requests in flight began.
	heard time.Time
	// failure describes the last answer, if it was an error that the engine will retry.
	failure string
	// retryAt is when the provider asked for that retry, or zero if it did not say.
	retryAt time.Time
}

// begin counts a request as in flight until end is called.
func (h *health) begin() (end func()) {
	h.change(func() {
		if h.inFlight++; h.inFlight == 1 {
			h.heard = time.Now()
		}
	})
	return func() { h.change(func() { h.inFlight-- }) }
}

// answered records an answer with an HTTP status, or one more piece of it. The header may be nil; only a
// failure's Retry-After is read from it.
func (h *health) answered(status int, header http.Header) {
	h.change(func() {
		h.heard, h.failure, h.retryAt = time.Now(), "", time.Time{}
		if status == http.StatusTooManyRequests {
			h.failure, h.retryAt = "the model provider is limiting the rate of requests", retryAt(header)
		} else if status >= http.StatusInternalServerError {
			h.failure, h.retryAt = "the model provider is overloaded, or cannot be reached", retryAt(header)
		}
	})
}

func (h *health) change(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

// Trouble returns why the engine is getting no answers from the provider, or "" if it is. until is the end of the
// wait that the provider asked for, and is zero if it named none or that has passed.
// A provider that has sent nothing for longer than silenceLimit counts as not answering.
func (p *Proxy) Trouble(silenceLimit time.Duration) (reason string, until time.Time) {
	h := &p.health
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.inFlight > 0 && time.Since(h.heard) > silenceLimit:
		return "the model provider has not answered yet", time.Time{}
	case time.Now().After(h.retryAt):
		return h.failure, time.Time{}
	}
	return h.failure, h.retryAt
}
