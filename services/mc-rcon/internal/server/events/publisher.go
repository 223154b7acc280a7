// Package events turns the lines of a server's log into events on the hub: chat, joins,
// leaves, advancements, deaths, lag, starts, stops and crashes. Each event is published once
// and in order, even if the server, the hub or Waygate restarts.
package events

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
)

const (
	pollInterval  = 200 * time.Millisecond
	retryInterval = time.Second
	saveInterval  = 10 * time.Second
	lateAfter     = 30 * time.Second

	// backlogRate and backlogBurst pace a backlog, in events a second. Past its quota, the hub would
	// drop the newest events.
	backlogRate  = 40
	backlogBurst = 500
)

// Monitor is the part of status.Monitor that a Publisher uses.
type Monitor interface {
	// Refresh is called whenever the server's status may have changed.
	Refresh()
	CountEvent(kind string)
	TakeLag() *status.SustainedLag
	Gone(answeredAfter time.Time) bool
}

// Publisher follows one server's log, and publishes its events.
type Publisher struct {
	env        service.Env
	server     *instance.Instance
	spoke      *spoke.Spoke
	monitor    Monitor
	translator *translator
	store      store
	backlog    *rate.Limiter
	problem    atomic.Pointer[error]

	end      *gamelog.Position // end is where the log ended when the publisher started.
	follower *gamelog.Follower
	unsent   *spoke.Event  // unsent is the next line's event, until the hub confirms it.
	measured []spoke.Event // measured holds the events without a line, until the hub confirms them.
	saved    gamelog.Position
	savedAt  time.Time
}

// New returns a publisher. It notes where the log ends now, because a publisher with no stored
// position starts there.
func New(env service.Env, server *instance.Instance, s *spoke.Spoke, monitor Monitor) *Publisher {
	p := &Publisher{
		env:        env,
		server:     server,
		spoke:      s,
		monitor:    monitor,
		translator: newTranslator(server.Setup, func() *toolbox.Env { return server.Env(nil) }, env.Logger),
		backlog:    rate.NewLimiter(backlogRate, backlogBurst),
	}
	_ = p.findEnd() // Run tries again, and reports any error.
	return p
}

// Problem returns what is keeping events from being published, if anything.
func (p *Publisher) Problem() error {
	if problem := p.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

// Run publishes until ctx ends.
func (p *Publisher) Run(ctx context.Context) error {
	bucket, err := p.env.Bucket(ctx, p.server.Addr.Instance)
	if err != nil {
		return err
	}
	js, err := jetstream.New(p.env.Conn)
	if err != nil {
		return err
	}
	p.store = store{js, bucket, p.server.Addr}
	defer p.close(context.WithoutCancel(ctx))
	for {
		wait := pollInterval
		err := p.step(ctx)
		if err != nil {
			wait = retryInterval
		}
		if ctx.Err() == nil {
			p.report(err)
		}
		if pause.For(ctx, wait) != nil {
			return nil
		}
	}
}

// step publishes the log's new lines, and stores the position if that is due.
func (p *Publisher) step(ctx context.Context) error {
	if p.follower == nil || p.unsent != nil {
		if err := p.resume(ctx); err != nil {
			return err
		}
	}
	gone := p.monitor.Gone(p.translator.startedAt)
	if err := p.follower.Poll(func(line gamelog.Line) error { return p.publish(ctx, line) }); err != nil {
		return err
	}
	// The lines just read may have told of a new start, so the monitor is asked again.
	if err := p.publishMeasured(ctx, gone && p.monitor.Gone(p.translator.startedAt)); err != nil {
		return err
	}
	if time.Since(p.savedAt) < saveInterval {
		return nil
	}
	return p.save(ctx)
}

// resume loads the stored position from the hub. It is also called after a failed publish,
// because the event may have been stored although the confirmation was lost.
func (p *Publisher) resume(ctx context.Context) error {
	stored, crashed, err := p.store.load(ctx)
	switch {
	case err != nil:
		return err
	case stored == nil && p.follower == nil:
		if err := p.findEnd(); err != nil {
			return err
		}
		if err := p.store.save(ctx, *p.end); err != nil {
			return err
		}
		stored = p.end
	case stored == nil, p.follower != nil && !p.follower.Position().Before(*stored):
		return nil
	}
	if p.follower != nil {
		p.follower.Close()
	}
	if p.translator.prime(*stored); crashed && p.translator.tracker.Phase != gamelog.PhaseStarting {
		p.translator.tracker.Phase = gamelog.PhaseCrashed // The log of a killed server does not say so.
	}
	p.follower, p.saved, p.unsent = gamelog.Follow(p.server.Setup.LogPath, *stored), *stored, nil
	return nil
}

func (p *Publisher) findEnd() error {
	if p.end != nil {
		return nil
	}
	end, err := gamelog.End(p.server.Setup.LogPath)
	if err == nil {
		p.end = &end
	}
	return err
}

// publish publishes the event of one line, if it has one. After a failure it sends the same
// event again, because the translator must see each line only once.
func (p *Publisher) publish(ctx context.Context, line gamelog.Line) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if cursor := line.Next.Encode(); p.unsent == nil || p.unsent.Cursor != cursor {
		kind, data := p.translator.translate(ctx, line)
		if kind == "" {
			p.unsent = nil
			return nil
		}
		p.unsent = &spoke.Event{Kind: kind, ID: cursor, Cursor: cursor, Data: data}
	}
	if line.Late {
		if err := p.backlog.Wait(ctx); err != nil {
			return err
		}
	}
	if err := p.emit(ctx, *p.unsent); err != nil {
		return err
	}
	p.unsent = nil
	return nil
}

func (p *Publisher) emit(ctx context.Context, event spoke.Event) error {
	if err := p.spoke.Emit(ctx, withLateness(event)); err != nil {
		return err
	}
	p.monitor.CountEvent(event.Kind)
	if event.Kind != gamelog.EventChat {
		p.monitor.Refresh()
	}
	return nil
}

// withLateness sets late_seconds on an event that is overdue. It is applied at each attempt,
// because an event can wait hours for the hub.
func withLateness(event spoke.Event) spoke.Event {
	if d, ok := event.Data.(data); ok && time.Since(d.LoggedAt) >= lateAfter {
		d.LateSeconds = int64(time.Since(d.LoggedAt).Seconds())
		event.Data = d
	}
	return event
}

func (p *Publisher) save(ctx context.Context) error {
	position := p.follower.Position()
	if position == p.saved {
		return nil
	}
	if err := p.store.save(ctx, position); err != nil {
		return err
	}
	p.saved, p.savedAt = position, time.Now()
	return nil
}

func (p *Publisher) close(ctx context.Context) {
	if p.follower == nil {
		return
	}
	if p.env.Conn.IsConnected() {
		_ = p.save(ctx) // If this fails, the next start resumes at the last event's cursor.
	}
	p.follower.Close()
}

// report logs a problem when it begins and when it ends.
func (p *Publisher) report(err error) {
	before := p.Problem()
	p.problem.Store(&err)
	switch {
	case err != nil && before == nil:
		p.env.Logger.Warn("events are held up, and will follow when this is mended", "error", err)
		p.monitor.Refresh()
	case err == nil && before != nil:
		p.env.Logger.Info("events are flowing again")
		p.monitor.Refresh()
	}
}
