package spoke

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// These quotas limit how much a caller can write to the audit log. The log drops its oldest records when it
// is full, so a caller without a limit could erase it. Each quota can be used all at once, and refills over
// a day.
const (
	defaultAuditBytes = 32 << 20  // This is for one caller's calls that start.
	failureBytes      = 1 << 20   // This is for one caller's calls that start and then fail.
	refusalBytes      = 256 << 10 // This is for one caller's calls that never start.
	allRefusalBytes   = 1 << 20   // This is for all callers' calls that never start.

	// A call whose records are larger than largeCallBytes must leave a quarter of failureBytes unused, so
	// that its caller's ordinary calls still run after a flood of large ones.
	largeCallBytes = 2 << 10

	// maxAuditedCallers caps the table of quotas. Further callers share one entry.
	maxAuditedCallers = 2048
)

// tokenBucket is a quota of bytes. Unlike a rate.Limiter, it can take bytes back.
type tokenBucket struct {
	size, used float64
	at         time.Time // This is when used was last brought up to date.
}

// left returns the bytes that may be used now.
func (b *tokenBucket) left() int {
	now := time.Now()
	b.used, b.at = max(0, b.used-b.size*now.Sub(b.at).Hours()/24), now
	return int(b.size - b.used)
}

// use charges bytes, or gives them back if the number is negative.
func (b *tokenBucket) use(bytes int) { b.used = max(0, b.used+float64(bytes)) }

// auditQuotas limits how much of the audit log each caller may fill.
type auditQuotas struct {
	mu          sync.Mutex
	callBytes   int
	allRefusals tokenBucket
	callers     map[quotaKey]*callerQuota
}

type callerQuota struct {
	calls, failures, refusals tokenBucket

	// unlisted counts the refusals that were over the quota, by outcome, until they are reported.
	unlisted     map[string]int
	lastUnlisted time.Time
	reports      *rate.Limiter
	reportedAt   time.Time
}

func newAuditQuotas(callBytes int) *auditQuotas {
	return &auditQuotas{callBytes: callBytes, allRefusals: tokenBucket{size: allRefusalBytes}, callers: map[quotaKey]*callerQuota{}}
}

func (q *auditQuotas) of(caller proto.Principal) *callerQuota {
	key := quotaKeyOf(caller)
	if q.callers[key] == nil && len(q.callers) >= maxAuditedCallers {
		key = quotaKey{}
	}
	if q.callers[key] == nil {
		q.callers[key] = &callerQuota{
			calls: tokenBucket{size: float64(q.callBytes)}, failures: tokenBucket{size: failureBytes}, refusals: tokenBucket{size: refusalBytes},
			unlisted: map[string]int{}, reports: rate.NewLimiter(rate.Every(longestFlood), 3), reportedAt: time.Now(),
		}
	}
	return q.callers[key]
}

// reserve charges a call's records before it starts, as if it were going to fail.
// It returns a Busy error if the caller's quota has no room for them.
func (q *auditQuotas) reserve(caller proto.Principal, bytes int) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	c, floor := q.of(caller), 0
	if bytes > largeCallBytes {
		floor = failureBytes / 4
	}
	const advice = "so nothing was done; try again later, with shorter arguments if you can"
	switch {
	case c.calls.left() < bytes:
		return Errorf(Busy, "this caller's writes have filled its daily share of the audit log, "+advice)
	case c.failures.left()-floor < bytes:
		return Errorf(Busy, "this caller's failed writes have filled their daily share of the audit log, "+advice)
	}
	c.calls.use(bytes)
	c.failures.use(bytes)
	return nil
}

// adjust corrects a reservation. A negative number gives bytes back.
func (q *auditQuotas) adjust(caller proto.Principal, callBytes, failedBytes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	c := q.of(caller)
	c.calls.use(callBytes)
	c.failures.use(failedBytes)
}

// allowRefusal charges the record of a call that never started, and reports whether it may be written. A
// call over the quota is only counted.
func (q *auditQuotas) allowRefusal(caller proto.Principal, outcome string, bytes int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	c := q.of(caller)
	if c.refusals.left() < bytes || q.allRefusals.left() < bytes {
		c.unlisted[outcome]++
		c.lastUnlisted = time.Now()
		return false
	}
	c.refusals.use(bytes)
	q.allRefusals.use(bytes)
	return true
}

// takeCounts returns a record for each count of unlisted refusals that is due, or for every one if the
// spoke is stopping. It also forgets callers whose quotas have refilled.
func (q *auditQuotas) takeCounts(stopping bool) (records []wire.Audit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key, c := range q.callers {
		due := time.Since(c.lastUnlisted) >= floodOver || time.Since(c.reportedAt) >= longestFlood
		if len(c.unlisted) == 0 || !stopping && (!due || !c.reports.Allow()) {
			continue
		}
		for outcome, count := range c.unlisted {
			record := wire.Audit{Caller: key.name, Outcome: outcome, Detail: "too many refusals to list", Count: count}
			switch key.kind {
			case proto.KindOwner:
				record.Caller, record.Owner = "", key.name
			case proto.KindChat:
				record.Detail = "too many refusals of chat players to list"
			default:
			}
			records = append(records, record)
		}
		clear(c.unlisted)
		c.reportedAt = time.Now()
	}
	maps.DeleteFunc(q.callers, func(_ quotaKey, c *callerQuota) bool {
		quiet := len(c.unlisted) == 0 && time.Since(c.reportedAt) > longestFlood
		return quiet && c.calls.left() == q.callBytes && c.failures.left() == failureBytes && c.refusals.left() == refusalBytes
	})
	return records
}
