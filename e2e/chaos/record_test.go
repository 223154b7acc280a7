package chaos

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// How an operation can end, besides with one of Waygate's error codes.
const (
	succeeded = "ok"
	// unanswered is a broken connection, or a change that did not show.
	unanswered = "unanswered"
	hung       = "hung"
	// abandoned is a wait that the end of the run cut short.
	abandoned = "abandoned"
)

// operation is one thing that a user did, and what they were told.
type operation struct {
	lane, id   string
	start, end time.Time
	outcome    string
	// answer must hold want, which names this operation and no other.
	answer, want string
	// write is set if the operation leaves an effect under its id.
	write bool
	// deadline, if set, is the latest that the effect may come.
	deadline time.Time
}

// outage is one fault, from its start until every lane worked again.
type outage struct {
	kind, part string
	// affected names the lanes that need the part.
	affected                 []string
	start, healed, recovered time.Time
	// election is how long after healed a cluster still lacked a leader.
	election time.Duration
	// slowest is the lane that recovered last.
	slowest string
}

func (o outage) String() string { return o.kind + " " + o.part }

// recovery is how long Waygate took once all that it needs was back.
func (o outage) recovery() time.Duration { return max(0, o.recovered.Sub(o.healed)-o.election) }

func (o outage) ending() string {
	text := fmt.Sprintf("recovered after %s, %s last", o.recovery().Round(time.Millisecond), o.slowest)
	if o.election > 0 {
		return fmt.Sprintf("elections took %s, and then it %s", o.election.Round(time.Millisecond), text)
	}
	return text
}

// record is all that the checks look at.
type record struct {
	operations []operation
	outages    []outage
	// effects has, by operation, each time that a game or a file received it.
	effects map[string][]time.Time
	// acknowledged is what users were shown as stored, and kept is what the end of the run found.
	acknowledged, kept map[string]bool
}

// recorder fills a record from many goroutines.
type recorder struct {
	mu sync.Mutex
	record
}

func newRecorder() *recorder {
	return &recorder{record: record{effects: map[string][]time.Time{}, acknowledged: map[string]bool{}, kept: map[string]bool{}}}
}

func (r *recorder) update(change func(*record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.record)
}

func (r *recorder) finished(op operation) {
	r.update(func(r *record) { r.operations = append(r.operations, op) })
}

func (r *recorder) received(id string) {
	r.update(func(r *record) { r.effects[id] = append(r.effects[id], time.Now()) })
}

func (r *recorder) acknowledge(fact string) {
	r.update(func(r *record) { r.acknowledged[fact] = true })
}

func (r *recorder) found(fact string) {
	r.update(func(r *record) { r.kept[fact] = true })
}

// firstSuccess returns when a lane first finished something that it began after
// since. Until it has, last is its latest operation.
func (r *recorder) firstSuccess(lane string, since time.Time) (at time.Time, last operation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, op := range slices.Backward(r.operations) {
		if op.end.Before(since) {
			break
		}
		if op.lane == lane && last.lane == "" {
			last = op
		}
		if op.lane == lane && op.outcome == succeeded && op.start.After(since) {
			at = op.end
		}
	}
	return at, last
}
