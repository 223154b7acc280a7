// Package agent answers players' questions: each at most once, each player's in
// order, and within the limits that the operator set.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/chat"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/metrics"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/toolset"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// maxAge is how old a question may be when it is read. It is long enough to span a restart.
const maxAge = 2 * time.Minute

// retries is the backoff for new attempts while the hub or mc-rcon is unreachable.
var retries = retry.Policy{First: 500 * time.Millisecond}

// Config holds the dependencies of an Agent.
type Config struct {
	Setup     *setup.Setup
	Conn      *nats.Conn
	Store     *store.Store
	Tools     *toolset.Toolset
	Metrics   *metrics.Metrics
	Logger    *slog.Logger
	SetStatus func(spoke.Health, string)
}

// Agent answers one server's chat.
type Agent struct {
	Config
	model     *llm.Client
	queues    *queues
	limiter   *limiter
	health    health
	approvals approvalWatch
}

// New returns an agent that does nothing until Run is called.
func New(cfg Config) *Agent {
	a := &Agent{Config: cfg, model: llm.New(cfg.Setup), queues: newQueues(), limiter: newLimiter(cfg.Setup.PerMinute)}
	a.approvals.held = make(chan struct{}, 1)
	return a
}

// Run answers until ctx ends. Questions that it leaves stay open for the next run.
func (a *Agent) Run(ctx context.Context) error {
	var background sync.WaitGroup
	background.Go(func() { a.reportHealth(ctx) })
	background.Go(func() { a.upkeep(ctx) })
	background.Go(func() { a.watchApprovals(ctx) })
	listening := retries
	listening.OnRetry = func(err error, _ time.Duration) { a.setListening(err) }
	_ = listening.Do(ctx, func() error { return a.listen(ctx) }) // Do returns only when ctx ends.
	background.Wait()
	a.queues.wait() // This comes last, because watchApprovals adds to the queues.
	return nil
}

var errDisconnected = errors.New("the connection to the hub broke")

// listen queues the unfinished questions, and then reads chat until something fails.
func (a *Agent) listen(ctx context.Context) error {
	// Events can be lost with the connection, so reading starts afresh after a break.
	session, end := context.WithCancelCause(ctx)
	defer end(nil)
	broke := a.Conn.StatusChanged(nats.RECONNECTING)
	defer a.Conn.RemoveStatusListener(broke)
	if !a.Conn.IsConnected() {
		return errDisconnected
	}
	go func() {
		select {
		case <-broke:
			end(errDisconnected)
		case <-session.Done():
		}
	}()

	err := a.read(session, func(j job) { a.queues.add(j.Player.Key(), func() { a.handle(ctx, j) }) })
	if session.Err() != nil {
		return context.Cause(session)
	}
	return err
}

// read queues the questions that an earlier run left open, and then each new one.
func (a *Agent) read(ctx context.Context, enqueue func(job)) error {
	now, err := a.Store.Now(ctx)
	if err != nil {
		return err
	}
	ledger, err := a.Store.Ledger(ctx)
	if err != nil {
		return err
	}
	inbox, err := chat.OpenInbox(ctx, a.Conn, a.Setup, now.Add(-maxAge))
	if err != nil {
		return err
	}
	defer inbox.Close()
	for _, unfinished := range ledger.Open {
		enqueue(newJob(unfinished.Question, now)) // If it is queued already, its second claim finds it finished.
	}
	a.setListening(nil)
	for {
		q, err := inbox.Next(ctx)
		if err != nil {
			return err
		}
		if ledger.HasSeen(q) {
			// The question is skipped without a request to the hub. One request for each old
			// question would hold up new ones for seconds.
			continue
		}
		if err := a.admit(ctx, q, enqueue); err != nil {
			return err
		}
	}
}

// admit records a question, and queues it or turns it away.
func (a *Agent) admit(ctx context.Context, q store.Question, enqueue func(job)) error {
	now, err := a.Store.Now(ctx)
	if err != nil {
		return err
	}
	if isNew, err := a.Store.Take(ctx, q); err != nil || !isNew {
		return err
	}
	j := newJob(q, now)
	switch {
	case j.age > maxAge:
		a.expire(j)
	case !a.queues.hasRoom(q.Player.Key()):
		a.refuse(ctx, q, metrics.Busy, busyLine)
	case !a.limiter.allow(q.Player.Key(), q.AskedAt):
		a.refuse(ctx, q, metrics.RateLimit, slowDownLine)
	default:
		enqueue(j)
		return nil
	}
	// This is recorded even during a shutdown, or the next run would answer the question.
	return a.Store.Finish(context.WithoutCancel(ctx), q)
}

// refuse tells a player why their question is not taken. It stays silent for repeats,
// so that a flood of questions does not become a flood of replies.
func (a *Agent) refuse(ctx context.Context, q store.Question, reason metrics.Reason, line string) {
	if a.limiter.shouldWarn(q.Player.Key(), q.AskedAt) {
		a.tellOnce(ctx, q, line)
	}
	a.Metrics.Refusal(reason)
	a.Metrics.Question(metrics.Refused)
}
