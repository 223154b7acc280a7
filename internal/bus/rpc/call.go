package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	// replyGrace is added to a call's timeout, so that the spoke's own error can arrive first.
	replyGrace    = time.Second
	watchInterval = 500 * time.Millisecond
)

// Request is a call of a tool, or a read of a resource.
type Request struct {
	Game string
	// Instance may be empty if the game has only one.
	Instance string
	// Name is the tool's bare name, or the resource's.
	Name      string
	Arguments json.RawMessage

	// Principal says who calls.
	proto.Principal

	// Progress, if set, gets the spoke's reports one at a time, before the call returns.
	Progress func(wire.ProgressReport)
}

// Call calls a tool, once: nothing is retried. Ending ctx cancels the call in
// the spoke. Every error is a *proto.Error, and has the code OutcomeUnknown if
// a tool that changes things may have run.
func (c *Catalog) Call(ctx context.Context, req Request) (wire.Reply, error) {
	return c.request(ctx, wire.Calls, req)
}

// Read reads a resource. It behaves like Call in every other way.
func (c *Catalog) Read(ctx context.Context, req Request) (wire.Reply, error) {
	return c.request(ctx, wire.Reads, req)
}

func (c *Catalog) request(ctx context.Context, family wire.Family, req Request) (wire.Reply, error) {
	if !c.conn.IsConnected() {
		return wire.Reply{}, errNoHub
	}
	to, err := c.resolve(family, req)
	if err != nil {
		return wire.Reply{}, err
	}
	header := wire.CallHeader{ID: wire.NewID(), Principal: req.Principal, Progress: req.Progress != nil, Timeout: to.timeout}
	if deadline, ok := ctx.Deadline(); ok {
		header.Timeout = min(header.Timeout, time.Until(deadline))
	}
	if header.Timeout < time.Millisecond {
		return wire.Reply{}, proto.Errorf(proto.DeadlineExceeded, "the deadline passed before %s was called, so nothing was done", req.Name)
	}
	if ctx.Err() != nil {
		return wire.Reply{}, proto.Errorf(proto.Canceled, "the call was cancelled before %s was called, so nothing was done", req.Name)
	}
	asked, tooEarly := c.processes(to.Address)
	if len(asked) == 0 && !tooEarly {
		return wire.Reply{}, c.offline(to.Address)
	}
	header.Deadlines = deadlines(asked, header.Timeout)
	if req.Progress != nil {
		defer c.relayProgress(wire.Progress.Subject(to.Game, to.Instance, header.ID), req.Progress)()
	}

	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer c.watch(ctx, abandon, to.Address, asked, header).Stop()
	answer, err := c.conn.RequestMsgWithContext(ctx, &nats.Msg{
		Subject: family.Subject(to.Game, c.calledInstance(to.Address), req.Name, string(req.Role)),
		Header:  header.Encode(),
		Data:    req.Arguments,
	})
	switch {
	case err == nil:
		return wire.DecodeReply(answer)
	case errors.Is(err, nats.ErrNoResponders):
		return wire.Reply{}, c.offline(to.Address)
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return wire.Reply{}, errNoHub
	case errors.Is(err, nats.ErrMaxPayload):
		return wire.Reply{}, proto.Errorf(proto.TooLarge, "the arguments have %d bytes, and the hub's limit is %d", len(req.Arguments), c.conn.MaxPayload())
	}
	// If the cancellation is lost, the deadline stops the call.
	_ = c.conn.Publish(wire.Cancels.Subject(to.Game, to.Instance, header.ID), nil)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return wire.Reply{}, unanswered(to, req.Name, err)
}

var errNoHub = proto.Errorf(proto.Unavailable, "the hub cannot be reached, so nothing was done; try again shortly, or run `waygate doctor`")

// deadlines converts a timeout to a deadline on the uptime clock of each live process.
// A heartbeat that was delayed makes the deadline earlier, never later.
func deadlines(live map[string]heartbeat, timeout time.Duration) map[string]time.Duration {
	deadlines := make(map[string]time.Duration, len(live))
	for process, beat := range live {
		deadlines[process] = time.Duration(beat.UptimeMS)*time.Millisecond + time.Since(beat.at) + timeout
	}
	return deadlines
}

// processes returns a spoke's live processes. tooEarly is true if there has not yet been
// time for a heartbeat to arrive, so that an empty result does not mean that it is offline.
func (c *Catalog) processes(addr wire.Address) (live map[string]heartbeat, tooEarly bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e := c.entries[addr]
	if e == nil {
		return nil, false
	}
	justAnnounced := e.lastSeen.IsZero() && time.Since(e.announcedAt).Abs() < wire.BeatInterval
	return e.live(), justAnnounced || time.Since(c.listeningAt) < wire.BeatInterval
}

func (c *Catalog) offline(addr wire.Address) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e := cmp.Or(c.entries[addr], &entry{})
	return proto.Errorf(proto.Unavailable, "%s has been offline since %s, so nothing was done; ask the operator to start it, or to run `waygate forget %s %s` if it is retired",
		addr, c.offlineSince(e), addr.Game, addr.Instance)
}

// watch abandons a call as soon as no answer can come. It starts after a delay,
// so that a quick call costs only a timer.
func (c *Catalog) watch(ctx context.Context, abandon context.CancelCauseFunc, addr wire.Address, asked map[string]heartbeat, call wire.CallHeader) *time.Timer {
	conn, sent := bus.WatchConn(c.conn), time.Now()
	return time.AfterFunc(watchInterval, func() {
		for ctx.Err() == nil {
			switch {
			case time.Since(sent) > call.Timeout+replyGrace:
				abandon(fmt.Errorf("it took over %s: %w", call.Timeout.Round(time.Millisecond), context.DeadlineExceeded))
			case conn.Broke():
				abandon(bus.ErrConnectionLost)
			case c.gone(addr, asked, call.ID, sent):
				abandon(errors.New("it went offline"))
			}
			_ = pause.For(ctx, watchInterval) // The loop's condition checks ctx.
		}
	})
}

// gone reports whether a call was lost with the process that took it. It was if a process that could have
// taken it has stopped or lost its connection, and every other process has since sent a heartbeat that does
// not list the call.
func (c *Catalog) gone(addr wire.Address, asked map[string]heartbeat, id string, sent time.Time) bool {
	live, tooEarly := c.processes(addr)
	if len(asked) == 0 {
		return len(live) == 0 && !tooEarly
	}
	anyLost := false
	for process, then := range asked {
		now, isLive := live[process]
		if !isLive || now.Reconnects != then.Reconnects {
			anyLost = true
			delete(live, process)
		} else if now.Calls == nil || now.at.Sub(sent) < wire.BeatInterval {
			return false
		}
	}
	for _, now := range live {
		if slices.Contains(now.Calls, id) {
			return false
		}
	}
	return anyLost
}

// unanswered is the error of a call that was sent and got no reply.
func unanswered(to target, name string, cause error) error {
	if !to.readOnly {
		return proto.Errorf(proto.OutcomeUnknown, "%s did not answer (%w), so %s may or may not have run; check before repeating it", to.Address, cause, name)
	}
	code := proto.Unavailable
	if errors.Is(cause, context.Canceled) {
		code = proto.Canceled
	} else if errors.Is(cause, context.DeadlineExceeded) {
		code = proto.DeadlineExceeded
	}
	return proto.Errorf(code, "%s did not answer (%w); %s changes nothing, so it is safe to try again", to.Address, cause, name)
}

// relayProgress passes progress reports to deliver until stop is called. stop waits until those already
// received are delivered, so that none arrives after the result.
func (c *Catalog) relayProgress(subject string, deliver func(wire.ProgressReport)) (stop func()) {
	reports := make(chan *nats.Msg, 64)
	sub, err := c.conn.ChanSubscribe(subject, reports)
	if err != nil {
		return func() {} // The connection is closed, which the request will report.
	}
	relay := func(msg *nats.Msg) {
		var report wire.ProgressReport
		if json.Unmarshal(msg.Data, &report) == nil {
			deliver(report)
		}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case msg := <-reports:
				relay(msg)
			case <-stopping:
				for len(reports) > 0 {
					relay(<-reports)
				}
				return
			}
		}
	}()
	return func() {
		_ = sub.Unsubscribe() // It fails only once the connection is closed.
		close(stopping)
		<-stopped
	}
}
