package link

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

const (
	leaveTimeout = 300 * time.Millisecond
	// spoolAfter is how long a report may go unanswered before its entries are written to disk.
	spoolAfter = 500 * time.Millisecond
)

// sender delivers the outbox, one report at a time.
type sender struct {
	conn     *nats.Conn
	subject  string
	outbox   *outbox
	spool    *spool
	interval time.Duration
	log      *slog.Logger

	hubError, diskError string // These are the errors that were logged last.
}

// run sends a report whenever the outbox changes or a heartbeat is due, until ctx ends.
func (s *sender) run(ctx context.Context) {
	heartbeat := time.NewTimer(report.IdleHeartbeat)
	defer heartbeat.Stop()
	// The shortest delay follows every success, and gathers the reads of one poll into one report.
	delays := backoff.ExponentialBackOff{InitialInterval: s.interval / 20, Multiplier: 2, MaxInterval: s.interval}
	delay := delays.NextBackOff()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.outbox.changed:
		case <-heartbeat.C:
		}
		err := s.deliver(ctx, false)
		if ctx.Err() != nil {
			return
		}
		// The first failures are not logged: osrs-state may just be starting.
		if err == nil || delay == s.interval {
			s.logOnce(&s.hubError, "reports are not arriving; keeping them on disk", "reports are arriving again", err)
		}
		s.syncSpool(err == nil)

		if err == nil {
			delays.Reset()
		} else {
			s.outbox.wake()
		}
		delay = delays.NextBackOff()
		if pause.For(ctx, delay) != nil {
			return
		}
		if s.outbox.playing() {
			heartbeat.Reset(s.interval)
		} else {
			heartbeat.Reset(report.IdleHeartbeat)
		}
	}
}

// syncSpool writes the unacknowledged entries to disk and removes the others. With prune, it only removes.
func (s *sender) syncSpool(prune bool) {
	err := s.spool.keep(s.outbox.unacknowledged(), prune)
	s.logOnce(&s.diskError, "cannot write the spool", "the spool works again", err)
}

// logOnce logs an error when it differs from the last one, and logs the recovery when it ends.
func (s *sender) logOnce(last *string, failed, recovered string, err error) {
	switch {
	case err != nil && err.Error() != *last:
		s.log.Warn(failed, "error", err)
		*last = err.Error()
	case err == nil && *last != "":
		s.log.Info(recovered)
		*last = ""
	}
}

// leave makes one last report, and spools whatever that could not deliver.
func (s *sender) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	_ = s.deliver(ctx, true) // If this fails, osrs-state notices the silence.
	s.syncSpool(false)
}

// deliver sends one report and applies its acknowledgement. While that is slow to come, it writes the spool.
func (s *sender) deliver(ctx context.Context, leaving bool) error {
	r, sent := s.outbox.nextReport()
	r.Leaving = leaving
	var ack report.Ack
	done := make(chan error, 1)
	go func() { done <- s.request(ctx, r, &ack) }()

	slow := time.NewTicker(spoolAfter)
	defer slow.Stop()
	for {
		select {
		case <-slow.C:
			s.syncSpool(false)
		case err := <-done:
			if err != nil {
				return err
			}
			for i, reason := range ack.Refused {
				if i >= 0 && i < len(sent) && sent[i].refusal != reason { // An exporter repeats itself every few seconds.
					s.log.Warn("osrs-state refused an observation", "part", sent[i].Key.Part, "reason", reason)
				}
			}
			s.outbox.acknowledge(sent, ack)
			return nil
		}
	}
}

// ackTimeout returns how long to wait for the answer to a report, allowing for a slow connection. It is short,
// because a crash of osrs-state gives no other sign, and sending a report twice does no harm.
func ackTimeout(reportBytes int) time.Duration {
	const shortest, longest, bytesASecond = 2 * time.Second, 10 * time.Second, 32 << 10
	return min(shortest+time.Duration(reportBytes/bytesASecond)*time.Second, longest)
}

func (s *sender) request(ctx context.Context, r report.Report, ack *report.Ack) error {
	if !s.conn.IsConnected() {
		return errors.New("the hub is not connected")
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	reply, err := bus.Await(ctx, s.conn, ackTimeout(len(data)), func(ctx context.Context) (*nats.Msg, error) {
		return s.conn.RequestWithContext(ctx, s.subject, data)
	})
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("osrs-state is not running")
	case err != nil:
		return fmt.Errorf("no answer from osrs-state: %w", err)
	}
	if err := json.Unmarshal(reply.Data, ack); err != nil {
		return fmt.Errorf("read the answer of osrs-state: %w", err)
	}
	if ack.Error != "" {
		return errors.New(ack.Error)
	}
	return nil
}
