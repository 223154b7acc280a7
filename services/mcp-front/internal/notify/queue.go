package notify

import (
	"slices"
	"time"

	"github.com/waygate/waygate/internal/times"
)

const (
	// gatherTime is how long a notice waits for the rest of its burst, and minGap the least time between two messages.
	gatherTime = 5 * time.Second
	minGap     = 30 * time.Second
	// approvalGap is minGap for requests for approval, which somebody is waiting for.
	approvalGap = 5 * time.Second
	// After burstMessages in quick succession, a destination gets one each sustainedGap. That
	// keeps a day of crashes within the 250 messages that ntfy.sh allows.
	burstMessages = 10
	sustainedGap  = 10 * time.Minute

	// A message that fails is tried maxAttempts times. The first wait is firstRetry, and each is three times the last.
	maxAttempts = 6
	firstRetry  = 10 * time.Second

	maxQueued = 40
	maxAge    = 24 * time.Hour
)

// notice is one notification before it is merged into a message. Its title and text have been
// through plainLine.
type notice struct {
	Kind     string    `json:"kind"`
	Title    string    `json:"title"`
	Text     string    `json:"text"`
	Link     string    `json:"link,omitempty"`
	Priority priority  `json:"priority,omitempty"`
	Queued   time.Time `json:"queued"`
	// Expires is when it is no longer worth sending.
	Expires time.Time `json:"expires"`

	// These decide which destinations queue it.
	owner     string
	byDefault bool
}

func (n notice) isApproval() bool { return n.Kind == kindApproval }

// queue holds the notices that wait for one destination, and paces its messages.
type queue struct {
	Notices []notice `json:"notices,omitempty"`
	// Dropped counts the notices that found the queue full.
	Dropped int `json:"dropped,omitempty"`

	// These are the earliest times for the next message of each sort.
	NextMessage  time.Time `json:"next_message,omitzero"`
	NextApproval time.Time `json:"next_approval,omitzero"`
	// Refilled is when the destination may have a whole burst again.
	Refilled time.Time `json:"refilled,omitzero"`
	// Failures counts the failed messages since the last one that was delivered.
	Failures int `json:"failures,omitempty"`
}

// add queues a notice. A full queue drops the newest of those with the lowest priority.
func (q *queue) add(n notice) {
	if q.Notices = append(q.Notices, n); len(q.Notices) <= maxQueued {
		return
	}
	least := 0
	for i, other := range q.Notices {
		if !other.isApproval() && (q.Notices[least].isApproval() || other.Priority <= q.Notices[least].Priority) {
			least = i
		}
	}
	q.Notices = slices.Delete(q.Notices, least, least+1)
	q.Dropped++
}

// batch is the notices of one message.
type batch struct {
	notices []notice
	dropped int
}

// take removes and returns the notices that are due. Requests for approval go in a
// message of their own, at once and in quiet hours too.
func (q *queue) take(now time.Time, quiet bool) (due batch) {
	q.Notices = slices.DeleteFunc(q.Notices, func(n notice) bool { return !now.Before(n.Expires) })
	switch oldest := slices.IndexFunc(q.Notices, func(n notice) bool { return !n.isApproval() }); {
	case slices.ContainsFunc(q.Notices, notice.isApproval) && !now.Before(q.NextApproval):
		due.notices = q.remove(true)
		q.NextApproval = now.Add(approvalGap)
	case oldest >= 0 && !quiet && !now.Before(q.NextMessage) && now.Sub(q.Notices[oldest].Queued).Abs() >= gatherTime:
		due, q.Dropped = batch{q.remove(false), q.Dropped}, 0
		q.Refilled = times.Later(q.Refilled, now).Add(sustainedGap)
		q.NextMessage = times.Later(now.Add(minGap), q.Refilled.Add(-(burstMessages-1)*sustainedGap))
	}
	return due
}

// remove takes out the requests for approval, or else all the other notices, and returns them.
func (q *queue) remove(approvals bool) []notice {
	removed := slices.DeleteFunc(slices.Clone(q.Notices), func(n notice) bool { return n.isApproval() != approvals })
	q.Notices = slices.DeleteFunc(q.Notices, func(n notice) bool { return n.isApproval() == approvals })
	return removed
}

// retry puts back a batch that was not delivered. It reports false if it gives up instead.
func (q *queue) retry(failed batch, now time.Time) bool {
	if q.Failures++; q.Failures >= maxAttempts {
		q.Failures = 0
		return false
	}
	wait := firstRetry
	for range q.Failures - 1 {
		wait *= 3
	}
	if failed.notices[0].isApproval() {
		q.NextApproval = now.Add(wait)
	} else {
		q.NextMessage, q.Refilled = now.Add(wait), q.Refilled.Add(-sustainedGap)
	}
	newer := q.Notices
	q.Notices, q.Dropped = failed.notices, q.Dropped+failed.dropped
	for _, n := range newer {
		q.add(n)
	}
	return true
}

// isStale reports whether nothing in the queue matters any more, as when its destination has been removed.
func (q *queue) isStale(now time.Time) bool {
	waiting := slices.ContainsFunc(q.Notices, func(n notice) bool { return now.Before(n.Expires) })
	return !waiting && now.After(times.Later(q.Refilled, q.NextApproval))
}
