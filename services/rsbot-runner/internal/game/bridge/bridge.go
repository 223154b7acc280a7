// Package bridge is an avatar's only way to the game. It is a proxy between a sandbox and rs-sdk's gateway.
//
// It lets the sandbox act as that one avatar without holding its password, checks what the agent sends
// (request.go), and cleans what other players wrote (filter.go). It also watches the character for the runner
// (observer.go).
package bridge

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// Placeholder is the password that a sandbox's bot.env holds. The bridge ignores it.
const Placeholder = "held-by-waygate"

// These limits are for an avatar as a whole, however many sockets it opens.
const (
	maxSockets      = 16
	maxHTTPRequests = 8
	maxRequestBytes = 16 << 10

	requestsPerSecond, requestBurst = 50, 200
	// Logins and screenshots have a lower limit, because the world must hash a password or draw a PNG for each.
	expensivePerSecond, expensiveBurst = 2, 30
)

// Config describes one avatar's bridge. Every field is required. The callbacks must return soon, and may be
// called concurrently.
type Config struct {
	Name, Password string
	// Web and Gateway are the host and port of the engine's web server and of the gateway.
	Web, Gateway string
	// Secrets returns what the avatar must never say, besides Password.
	Secrets func() []string
	// IsAvatar reports whether an agent plays the character of that name, given in lower case.
	IsAvatar func(name string) bool
	// OnHeard gets each line from another player once, while Run runs.
	OnHeard func(avatar.ChatLine)
	// OnSaid gets each of the avatar's own lines as the game echoed it, while Run runs.
	// For public chat, to is empty.
	OnSaid func(to, text string)
	// OnRefused gets why a request was refused: at most five at once, then one every ten seconds.
	OnRefused func(reason string)
	Logger    *slog.Logger
}

// Bridge connects one avatar to a world. Its methods may be called concurrently.
type Bridge struct {
	cfg   Config
	guard *chat.Guard

	sockets, httpRequests        *semaphore.Weighted
	requests, expensive, notices *rate.Limiter

	actions         atomic.Int64
	first, sighting atomic.Pointer[avatar.Sighting]

	// swapTime is the longest that a swap of game clients is expected to take, counted from the
	// last state that the gateway got.
	swapTime time.Duration
}

// New returns a bridge. It connects to nothing until it is used.
func New(cfg Config) *Bridge {

	secrets := func() []string { return append([]string{cfg.Password}, cfg.Secrets()...) }
	return &Bridge{
		cfg:          cfg,
		guard:        &chat.Guard{Secrets: secrets, IsAvatar: cfg.IsAvatar},
		sockets:      semaphore.NewWeighted(maxSockets),
		httpRequests: semaphore.NewWeighted(maxHTTPRequests),
		requests:     rate.NewLimiter(requestsPerSecond, requestBurst),
		expensive:    rate.NewLimiter(expensivePerSecond, expensiveBurst),
		notices:      rate.NewLimiter(rate.Every(10*time.Second), 5),
		swapTime:     12 * time.Second,
	}
}

// Actions returns how many game actions have been passed on. The action "wait" does not count.
func (b *Bridge) Actions() int64 { return b.actions.Load() }

// Sighting returns the character as Run last saw it, or nil if it has not yet. The caller must not change it.
func (b *Bridge) Sighting() *avatar.Sighting { return b.sighting.Load() }

// FirstSighting returns the character as Run first saw it. It is not nil once Sighting has returned one.
func (b *Bridge) FirstSighting() *avatar.Sighting { return b.first.Load() }

// refuse returns the message that tells the agent what was refused and why. It also passes the
// message to OnRefused, within a rate limit.
func (b *Bridge) refuse(what string, why error) string {
	reason := "Waygate refused " + what + ": " + why.Error() + "."
	if b.notices.Allow() {
		b.cfg.OnRefused(reason)
	}
	return reason
}

// isOwn reports whether a name is the avatar's, however it is spelt.
func (b *Bridge) isOwn(name string) bool { return chat.Account(name) == b.cfg.Name }

// dial connects to the gateway as the avatar.
func (b *Bridge) dial(ctx context.Context, mode, clientID string) (*worldapi.Conn, error) {
	return worldapi.Dial(ctx, b.cfg.Gateway, worldapi.Login{Username: b.cfg.Name, Password: b.cfg.Password, Mode: mode, ClientID: clientID})
}
