package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

const (
	firstRetry, slowestRetry = 100 * time.Millisecond, 5 * time.Second
	// staleAfter is when the gateway itself calls a state stale.
	staleAfter = 8 * time.Second
)

// Run watches the character until ctx ends, and then returns nil. It feeds Sighting, OnHeard and
// OnSaid, and connects again whenever it loses the gateway. Call it once.
func (b *Bridge) Run(ctx context.Context) error {
	o := newObserver(b)
	reconnects := retry.Policy{First: firstRetry, Longest: slowestRetry, ResetAfter: slowestRetry}
	reconnects.OnRetry = func(err error, wait time.Duration) {
		if wait == firstRetry {
			b.cfg.Logger.Warn("lost sight of the gateway; connecting again", "error", err)
		}
	}
	// Do retries until ctx ends, so its error says nothing new.
	_ = reconnects.Do(ctx, func() error { return o.watch(ctx) })
	return nil
}

// observer is the state that Run keeps across connections.
type observer struct {
	bridge *Bridge
	filter *filter
	window window
	// caughtUp is false while a state may hold lines from before this run.
	caughtUp bool
}

func newObserver(b *Bridge) *observer { return &observer{bridge: b, filter: newFilter(b.cfg.Password)} }

// watch reads states from one connection, until that fails.
func (o *observer) watch(ctx context.Context) error {
	l, err := o.bridge.dial(ctx, worldapi.Observe, "waygate")
	if err != nil {
		return err
	}
	defer l.Close()
	// The first frame after the handshake is the gateway's cached state, which may be of any age.
	for cached := true; ; cached = false {
		raw, err := l.Read(ctx)
		if err != nil {
			return err
		}
		if f := parseFrame(raw); f.Type == "sdk_state" {
			o.handleState(f, cached)
		}
		o.caughtUp = true
	}
}

// handleState reports a state's new chat lines, and records the character's sighting.
func (o *observer) handleState(f frame, cached bool) {
	fresh := o.window.advance(f.State.Revision, f.State.GameMessages)
	if o.caughtUp {
		for _, l := range fresh {
			o.report(l)
		}
	}
	at := time.Now()
	if cached {
		at = time.UnixMilli(f.StateReceivedAt)
	}
	if sighting, ok := f.sighting(at); ok && time.Since(at) < staleAfter {
		o.bridge.first.CompareAndSwap(nil, &sighting)
		o.bridge.sighting.Store(&sighting)
	}
}

// report passes a chat line to OnHeard or OnSaid. It ignores the game's own messages.
func (o *observer) report(l line) {
	b := o.bridge
	isPublic := l.Type == public || l.Type == staffPublic
	isPrivate := l.Type == private || l.Type == staffPrivate
	name, words := chat.SanitiseName(l.Sender), o.filter.words(l.Text)
	switch {
	case words == "":
	case l.Type == privateSent:
		b.cfg.OnSaid(name, words)
	case isPublic && l.FromSelf:
		b.cfg.OnSaid("", words)
	case isPublic || isPrivate:
		b.guard.Heard(name)
		b.cfg.OnHeard(avatar.ChatLine{From: name, Text: words, Private: isPrivate})
	}
}

// These are the types of line in a chat window.
const (
	gameMessage  = 0
	staffPublic  = 1
	public       = 2
	private      = 3
	privateSent  = 6
	staffPrivate = 7
)

// line is an entry of the chat window. It has no id of its own: lines can share an observationId,
// and text can repeat.
type line struct {
	Type, Tick   int64
	Sender, Text string
	FromSelf     bool
}

// window remembers the last chat window. Every state repeats the whole window, so new lines are
// found by comparing the two.
type window struct {
	raw      []byte
	revision int64
	seen     map[line]int
}

// advance returns the lines that were not in the last window, oldest first.
func (w *window) advance(revision int64, raw []byte) (fresh []line) {
	if revision < w.revision {
		// A lower revision means a new client session, so the old window is forgotten.
		*w = window{}
	}
	w.revision = revision
	var lines []line
	if !bytes.Equal(raw, w.raw) {
		_ = json.Unmarshal(raw, &lines) // A field of another type stays zero.
	}
	if len(lines) == 0 {
		return nil
	}
	seen := map[line]int{}
	for _, l := range lines {
		seen[l]++
		if seen[l] > w.seen[l] {
			fresh = append(fresh, l)
		}
	}
	w.raw, w.seen = raw, seen
	return fresh
}
