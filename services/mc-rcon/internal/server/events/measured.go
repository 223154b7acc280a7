package events

import (
	"context"
	"fmt"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// publishMeasured publishes the events that have no line in the log: sustained lag, and the crash of a
// server that was killed. gone says that the server's port had closed before the log was last read, so
// that a clean stop would have been seen.
func (p *Publisher) publishMeasured(ctx context.Context, gone bool) error {
	now := time.Now()
	add := func(kind string, d data) {
		p.measured = append(p.measured, spoke.Event{Kind: kind, ID: fmt.Sprint(kind, "-", now.UnixNano()), Data: d})
	}
	if lag := p.monitor.TakeLag(); lag != nil {
		d := loggedAt(now)
		d.lagFields = lagFields{Sustained: true, TPS: &lag.TPS, MSPT: lag.MSPT, Seconds: int(lag.Duration.Seconds())}
		add(gamelog.EventLag, d)
	}
	if gone {
		if crash := p.translator.tracker.Ended(); crash.Kind != "" {
			add(crash.Kind, crashData(crash, now))
		}
	}
	for len(p.measured) > 0 {
		// The event carries the log position like any other, because resume looks for the position in
		// the last event of each kind.
		event := p.measured[0]
		event.Cursor = p.follower.Position().Encode()
		if err := p.emit(ctx, event); err != nil {
			return err
		}
		p.measured = p.measured[1:]
	}
	return nil
}
