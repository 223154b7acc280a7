package spoke

import (
	"slices"
	"sync"

	"github.com/waygate/waygate/proto"
)

const maxWaiting = 256

// quotaKey identifies a caller for the limits on slots and on the audit log. All
// chat players count as one caller, and so do all tokens of one owner, because
// new names cost them nothing.
type quotaKey struct {
	kind proto.Kind
	name string
}

func quotaKeyOf(p proto.Principal) quotaKey {
	switch {
	case p.Kind == proto.KindChat:
		return quotaKey{kind: proto.KindChat}
	case p.Owner != "":
		return quotaKey{proto.KindOwner, p.Owner}
	default:
		return quotaKey{p.Kind, p.Caller}
	}
}

// slots limits how many handlers run at once, and queues the other calls fairly.
// A quarter of the slots is reserved, so that long calls never hold them all.
type slots struct {
	mu       sync.Mutex
	free     int
	reserved int
	running  map[quotaKey][]*ticket
	waiting  []*ticket // The oldest is first.
}

// ticket is one call's place in the queue, and then its slot.
type ticket struct {
	caller   quotaKey
	admin    bool
	endpoint *endpoint
	// granted gets true when the call has a slot, or false if it lost its place in a full queue.
	granted chan bool
}

func newSlots(size int) *slots {
	return &slots{free: size, reserved: size / 4, running: map[quotaKey][]*ticket{}}
}

// request gives a call a slot or a place in the queue, and returns nil if there is
// neither. The ticket must be released.
func (s *slots) request(caller proto.Principal, e *endpoint) *ticket {
	t := &ticket{caller: quotaKeyOf(caller), admin: caller.Role == Admin, endpoint: e, granted: make(chan bool, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.mayStart(t):
		s.start(t)
	case len(s.waiting) < maxWaiting || s.evictFor(t.caller):
		s.waiting = append(s.waiting, t)
	default:
		return nil
	}
	return t
}

// mayStart reports whether a call may take a slot now. Anyone may take an unreserved one. Of the four that
// are reserved by default, two are for a caller who has no call of the same tool running, the next for a
// caller with nothing running, and the last only for such a caller who is an admin.
func (s *slots) mayStart(t *ticket) bool {
	running := s.running[t.caller]
	switch {
	case s.free > s.reserved:
		return true
	case s.free > (s.reserved+1)/2:
		return !slices.ContainsFunc(running, func(other *ticket) bool { return other.endpoint == t.endpoint })
	case s.free == 1 && s.reserved > 1:
		return len(running) == 0 && t.admin
	default:
		return len(running) == 0 && s.free > 0
	}
}

func (s *slots) start(t *ticket) {
	s.free--
	s.running[t.caller] = append(s.running[t.caller], t)
	t.granted <- true
}

// evictFor makes room in a full queue, by refusing the newest call of the caller
// with the most waiting. It reports false if that would not make the queue fairer.
func (s *slots) evictFor(caller quotaKey) bool {
	counts, newest := map[quotaKey]int{}, 0
	for _, t := range s.waiting {
		counts[t.caller]++
	}
	for i, t := range s.waiting {
		if counts[t.caller] >= counts[s.waiting[newest].caller] {
			newest = i
		}
	}
	if counts[s.waiting[newest].caller] <= counts[caller]+1 {
		return false
	}
	s.waiting[newest].granted <- false
	s.waiting = slices.Delete(s.waiting, newest, newest+1)
	return true
}

// release gives up a ticket's slot or its place in the queue. Free slots go to the
// waiting calls whose callers have the fewest running, and among those to the oldest.
func (s *slots) release(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := s.running[t.caller]
	i := slices.Index(running, t)
	if i < 0 {
		s.waiting = slices.DeleteFunc(s.waiting, func(other *ticket) bool { return other == t })
		return
	}
	s.free++
	if s.running[t.caller] = slices.Delete(running, i, i+1); len(running) == 1 {
		delete(s.running, t.caller)
	}
	for next := s.next(); next >= 0; next = s.next() {
		s.start(s.waiting[next])
		s.waiting = slices.Delete(s.waiting, next, next+1)
	}
}

// next returns the index of the waiting call to start, or -1 if none may.
func (s *slots) next() int {
	best, fewest := -1, 0
	for i, t := range s.waiting {
		if running := len(s.running[t.caller]); (best < 0 || running < fewest) && s.mayStart(t) {
			best, fewest = i, running
		}
	}
	return best
}
