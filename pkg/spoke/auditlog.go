package spoke

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/wire"
)

const (
	// hastyAuditTimeout is how long a call waits while the log is failing, and how long one batch may delay the next.
	hastyAuditTimeout = 250 * time.Millisecond
	// commitDelay is how long a busy log gathers records after each sync. The log is busy if the last batch
	// held at least busyRecords, which one caller who writes sequentially cannot produce.
	commitDelay = 2 * time.Millisecond
	busyRecords = 3
	// maxQueuedBatches caps the records that wait for a hub that does not answer, at about 4 MB.
	maxQueuedBatches = 128
)

var errAuditBacklog = errors.New("too many records are waiting for the hub")

// auditLog writes a spoke's audit records with group commit: the records that come
// while one message is being synced go in the next, and share its sync. A record
// that finds the log idle is sent at once.
type auditLog struct {
	// publish returns once a message is on the hub's disk.
	publish func(message []byte) error
	log     *slog.Logger

	mu      sync.Mutex
	queue   []*auditBatch
	sending bool
	last    *auditBatch // This is the newest batch, whether it is queued or sent.

	// failing is true while writes to the log fail, as on a full disk. Calls then wait only
	// hastyAuditTimeout. If each waited the full time, they would take every slot and block reads.
	failing atomic.Bool
	// patient is held by the one call that still waits the full time while the log is failing, so that a
	// call can succeed if the log is only slow.
	patient sync.Mutex
}

// auditBatch is the records of one message.
type auditBatch struct {
	records [][]byte
	bytes   int
	done    chan struct{} // It is closed once err is set.
	err     error
}

// store returns once an encoded record is on the hub's disk.
func (l *auditLog) store(ctx context.Context, record []byte) error {
	timeout := bus.StoreTimeout
	if l.failing.Load() {
		if l.patient.TryLock() {
			defer l.patient.Unlock()
		} else {
			timeout = hastyAuditTimeout
		}
	}
	batch := l.append(record)
	if batch == nil {
		return errAuditBacklog
	}
	err := batch.wait(ctx, timeout)
	if err != nil && ctx.Err() == nil && timeout == bus.StoreTimeout {
		// The log is marked as failing at once, or the next calls would wait the full time too.
		l.noteOutcome(err)
	}
	return err
}

func (l *auditLog) noteOutcome(err error) {
	if wasFailing := l.failing.Swap(err != nil); err != nil && !wasFailing {
		l.log.Warn("cannot write to the audit log", "error", err)
	}
}

// append queues an encoded record, and returns its batch, or nil if the queue is full.
func (l *auditLog) append(record []byte) *auditBatch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 || len(l.last.records) == wire.MaxAuditBatchRecords || l.last.bytes+len(record) > wire.MaxAuditBatchBytes {
		if len(l.queue) == maxQueuedBatches {
			return nil
		}
		l.last = &auditBatch{done: make(chan struct{})}
		l.queue = append(l.queue, l.last)
	}
	l.last.records, l.last.bytes = append(l.last.records, record), l.last.bytes+len(record)
	if !l.sending {
		l.sending = true
		go l.send()
	}
	return l.last
}

// send publishes batches until none is queued. If the hub is slow to answer one, a
// new goroutine takes over, since a cluster may drop one message and store the next.
func (l *auditLog) send() {
	for batch := l.take(); batch != nil; batch = l.take() {
		takeOver := time.AfterFunc(hastyAuditTimeout, l.send)
		batch.err = l.publish(wire.JoinAudits(batch.records))
		l.noteOutcome(batch.err)
		close(batch.done)
		if !takeOver.Stop() {
			return
		}
		if len(batch.records) >= busyRecords && batch.bytes < wire.MaxAuditBatchBytes/2 {
			time.Sleep(commitDelay)
		}
	}
}

func (l *auditLog) take() *auditBatch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 {
		l.sending = false
		return nil
	}
	batch := l.queue[0]
	l.queue = l.queue[1:]
	return batch
}

// flush waits a short while for the records that were appended so far.
func (l *auditLog) flush() {
	l.mu.Lock()
	last := l.last
	l.mu.Unlock()
	if last != nil {
		_ = last.wait(context.Background(), flushTimeout) // Any failure was logged by send.
	}
}

func (b *auditBatch) wait(ctx context.Context, timeout time.Duration) error {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-b.done:
		return b.err
	case <-timer.C:
		return context.DeadlineExceeded
	case <-ctx.Done():
		return ctx.Err()
	}
}
