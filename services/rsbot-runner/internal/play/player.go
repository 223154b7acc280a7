// Package play runs one avatar, from when a runner claims it until it stops.
//
// A Player logs the character in (character.go), and runs its agent in a loop of turns (agent.go). Each turn is
// one run of a coding agent in a fresh sandbox (turn.go). After a turn, the pacer decides how long to wait
// (pace.go), and the agent's session, goals and files are saved (save.go).
package play

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/gameclient"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/world"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/memory"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	// writeTimeout is how long a player that is ending waits for the database.
	writeTimeout = 5 * time.Second
	// longestRecovery is the longest pause before another try, after a fault of the runner's.
	longestRecovery = 5 * time.Minute
)

// failedError is an error that stops the avatar until a person fixes its cause. Other errors are
// retried, apart from those in isFinal.
type failedError struct {
	error
	remedy avatar.Remedy
}

// runnerFaultReason is what owners are told of a fault on the runner's machine. Its cause can hold commands and paths.
const runnerFaultReason = "its runner has a fault, whose cause is in the operator's log"

func (e failedError) Unwrap() error { return e.error }

// isFinal reports whether an error stops the avatar, rather than being waited out.
func isFinal(err error) bool {
	_, failed := errors.AsType[failedError](err)
	return failed || errors.Is(err, gameclient.ErrRevision) || errors.Is(err, store.ErrLost)
}

// Config is what all of a runner's players share.
type Config struct {
	Setup        setup.Setup
	World        world.Address
	Store        *store.Store
	Relay        relay.Relay
	Report       *report.Reporter
	BrowserLimit *gameclient.BrowserLimit
	SpendQueue   *SpendQueue
	Memory       *memory.Pool
	// OwnerTransport reaches the model servers that owners name, and refuses private addresses.
	OwnerTransport http.RoundTripper
	// IsAvatar reports whether an agent plays the character of that name.
	IsAvatar func(name string) bool
	Logger   *slog.Logger
}

// Player plays one avatar, once. Its exported methods are safe for concurrent use.
type Player struct {
	Config
	claim   store.Claim
	feed    *feedWriter
	inbox   chat.Inbox
	changed chan struct{}
	// held ends when the claim may have been lost. Nothing is written after that.
	held    context.Context
	abandon context.CancelFunc

	// avatar is the avatar as it was at the start. Use it only for fields that never change.
	avatar avatar.Avatar
	// secrets and character are nil until the avatar has started.
	secrets   atomic.Pointer[store.Secrets]
	character atomic.Pointer[character]
	// proxy is nil between turns.
	proxy  atomic.Pointer[modelproxy.Proxy]
	status shownStatus
}

// New returns the player of an avatar that this runner has just claimed.
func New(cfg Config, claim store.Claim) *Player {
	cfg.Logger = cfg.Logger.With("avatar", claim.Name())
	p := &Player{Config: cfg, claim: claim, changed: make(chan struct{}, 1)}
	p.status.noticed = map[string]time.Time{}
	p.feed = newFeedWriter(claim, p.written)
	p.held, p.abandon = context.WithCancel(context.Background())
	return p
}

// Run plays until ctx ends or the avatar fails. It then logs the character out, and ends the claim.
func (p *Player) Run(ctx context.Context) {
	defer p.abandon()
	stored, err := queryWithRetry(ctx, p.claim.Avatar)
	if err != nil {
		// Pause before returning, or the scheduler would free the avatar and claim it again in a
		// tight loop.
		_ = pause.For(ctx, time.Second)
		return
	}
	p.avatar = stored.Avatar

	var writing sync.WaitGroup
	writes, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	writing.Go(func() { p.feed.run(writes) })
	p.setStatus(avatar.Status{State: avatar.Starting})
	if err := execWithRetry(ctx, p.recallChat); err != nil && ctx.Err() == nil {
		p.Logger.Warn("cannot recall the chat that an avatar heard before it stopped", "error", err)
	}
	err = p.keepPlaying(ctx)
	end := avatar.Status{State: avatar.Stopped}
	if ctx.Err() == nil {
		failure, _ := errors.AsType[failedError](err)
		end = avatar.Status{State: avatar.Failed, Reason: avatar.HidePaths(err.Error()), Remedy: failure.remedy}
	}
	lost := p.held.Err() != nil || errors.Is(err, store.ErrLost)
	if !lost {
		p.announce(end)
	}
	stopWriting()
	writing.Wait()
	if !lost {
		p.release(ctx, end)
	}
}

// release writes the last of the feed, and ends the claim.
func (p *Player) release(ctx context.Context, end avatar.Status) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	err := execWithRetry(ctx, p.feed.flush)
	if end.State == avatar.Failed {
		p.Logger.Warn("an avatar has failed", "reason", end.Reason)
		err = errors.Join(err, execWithRetry(ctx, func(ctx context.Context) error { return p.claim.Fail(ctx, end.Reason, end.Remedy) }))
	} else {
		p.Logger.Info("an avatar has stopped")
		err = errors.Join(err, execWithRetry(ctx, p.claim.Release))
	}
	if err != nil {
		p.Logger.Warn("cannot record the end of an avatar's run", "error", err)
	}
	p.written(true)
}

// written tells the avatar's viewers to read it again. It is called after a write, so that they do not read what
// was there before.
func (p *Player) written(newStatus bool) {
	p.Relay.Announce(p.avatar.Name)
	if newStatus {
		p.Report.Changed(p.avatar.Owner)
	}
}

// keepPlaying calls play again after each fault on the runner's machine, such as a full disk or a
// half-finished update of rs-sdk, so that owners need not restart their avatars.
func (p *Player) keepPlaying(ctx context.Context) error {
	restarts := retry.Policy{First: time.Second, Longest: longestRecovery, ResetAfter: longestRecovery}
	restarts.OnRetry = func(err error, wait time.Duration) {
		p.Logger.Warn("an avatar is held up, and will be tried again", "error", err, "retry_in", wait)
		status := avatar.Status{State: avatar.Waiting, Reason: runnerFaultReason}
		if errors.Is(err, errNoEngine) {
			status.Reason, status.Remedy = errNoEngine.Error(), avatar.FixModel
		}
		p.setStatus(status)
	}
	return restarts.Do(ctx, func() error {
		err := p.play(ctx)
		if isFinal(err) {
			return retry.Permanent(err)
		}
		return err
	})
}

// play logs in and takes turns. It returns why the avatar cannot go on, or the cause of ctx.
func (p *Player) play(ctx context.Context) error {
	if _, err := p.openSecrets(ctx); err != nil {
		return err
	}
	a, err := p.newAgent(ctx)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	leave, err := p.logIn(ctx, a.mirror.clientCache, end)
	if err != nil {
		return err
	}
	defer leave()
	p.Logger.Info("an avatar has started", "engine", p.avatar.Engine, "rs_sdk", a.checkout.Revision())
	end(a.run(ctx))
	return context.Cause(ctx)
}

// openSecrets reads the avatar's secrets afresh, and keeps them for secretValues.
func (p *Player) openSecrets(ctx context.Context) (store.Secrets, error) {
	secrets, err := queryWithRetry(ctx, p.claim.Secrets)
	switch {
	case err == nil:
		p.secrets.Store(&secrets)
	case proto.CodeOf(err) == proto.NotConfigured:
		err = failedError{err, avatar.FixCredential} // The owner has removed the credential.
	}
	return secrets, err
}

// secretValues returns the secrets that must not leave in chat or in a script.
func (p *Player) secretValues() []string {
	secrets := p.secrets.Load()
	return []string{secrets.Password, secrets.Credential.Secret}
}

// Abandon ends the game client at once, without logging out, because the avatar may
// soon be another runner's. Call it before ending Run's context.
func (p *Player) Abandon() { p.abandon() }

// Changed tells the player that its owner has changed something.
func (p *Player) Changed() { pause.Wake(p.changed) }

// notice adds a line from Waygate to the feed.
func (p *Player) notice(format string, args ...any) {
	p.feed.add(avatar.Entry{Kind: avatar.Notice, Text: fmt.Sprintf(format, args...)})
}

// execWithRetry repeats a database call until the database answers it, or ctx ends. It returns the call's last error.
func execWithRetry(ctx context.Context, call func(context.Context) error) (err error) {
	// The call's own error is returned below.
	_ = retry.Policy{First: 500 * time.Millisecond}.Do(ctx, func() error {
		attempt, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if err = call(attempt); store.Unreachable(err) || attempt.Err() != nil {
			return err
		}
		return nil
	})
	return err
}

// queryWithRetry is execWithRetry for a call that has a result.
func queryWithRetry[T any](ctx context.Context, query func(context.Context) (T, error)) (result T, err error) {
	err = execWithRetry(ctx, func(ctx context.Context) (err error) {
		result, err = query(ctx)
		return err
	})
	return result, err
}
