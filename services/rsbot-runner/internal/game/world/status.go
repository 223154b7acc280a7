package world

import (
	"context"
	"sync"

	"github.com/waygate/waygate/proto"
)

const starting = "the world is starting"

// allServers lists the servers by priority. When several have problems, the first one's is given as
// the reason why the world is down.
var allServers = []string{login, engine, gateway, friend}

// status tracks which servers are ready, and calls onChange when the world as a whole comes up or goes down.
type status struct {
	onChange func(up bool, reason string)
	// notifying keeps calls of onChange in order, without holding mu.
	notifying  sync.Mutex
	lastReason string

	mu sync.Mutex
	// problems says why each server is not ready, and is empty for one that is.
	problems map[string]string
	// ended is why the world is stopping, and will not be ready again.
	ended   error
	changed chan struct{}
}

func newStatus(onChange func(up bool, reason string)) *status {
	s := &status{onChange: onChange, lastReason: starting, problems: map[string]string{}, changed: make(chan struct{})}
	for _, name := range allServers {
		s.problems[name] = starting
	}
	return s
}

func (s *status) set(name, problem string) { s.update(func() { s.problems[name] = problem }) }

func (s *status) end(why error) { s.update(func() { s.ended = why }) }

// update makes a change, wakes those who await it, and calls onChange if the world's state is a new one.
func (s *status) update(change func()) {
	s.notifying.Lock()
	defer s.notifying.Unlock()
	s.mu.Lock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
	reason := s.reason(allServers)
	if s.ended != nil {
		reason = s.ended.Error()
	}
	s.mu.Unlock()
	if reason != s.lastReason {
		s.lastReason = reason
		s.onChange(reason == "", reason)
	}
}

// reason returns why the named servers are not all ready, or "". It prefers a failure to a server that is merely
// starting. The caller holds mu.
func (s *status) reason(names []string) (reason string) {
	for _, name := range names {
		if problem := s.problems[name]; problem != "" && (reason == "" || reason == starting) {
			reason = problem
		}
	}
	return reason
}

// await returns nil once the named servers are all ready.
func (s *status) await(ctx context.Context, names ...string) error {
	for {
		s.mu.Lock()
		reason, ended, changed := s.reason(names), s.ended, s.changed
		s.mu.Unlock()
		if ended != nil || reason == "" {
			return ended
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return proto.Errorf(proto.Unavailable, "%s: %w", reason, ctx.Err())
		}
	}
}
