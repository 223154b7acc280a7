package link

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// poller watches who is playing, and starts the reads of everything else.
type poller struct {
	client   *plugin.Client
	outbox   *outbox
	interval time.Duration
	log      *slog.Logger
	readers  sync.WaitGroup
	slots    chan struct{} // It limits the reads in progress to maxReads.

	mu              sync.Mutex
	candidate       plugin.Identity // This player has been seen, and is not yet confirmed.
	samples         int             // It counts the candidate's samples in a row.
	login           *login          // It lasts through world hops and loading screens.
	presence        *presence       // It is nil whenever the player is not in view.
	avoidStateUntil time.Time
}

// login is one character's time between two login screens.
type login struct {
	plugin.Identity
	id        string
	carryOver *carryOver    // It is nil unless the login began with a hop from another mode.
	added     []plugin.Part // These are the followed sections that a later plugin has added.
}

// presence is an unbroken run of polls that all showed the same login. A read is used only if it began and ended
// within one presence, so that one player's data is never taken for another's.
type presence struct {
	*login
	polls      int
	experience plugin.Experience // It is as of the last poll.
	clockAhead time.Duration     // It is how far the game's clock is ahead of this PC's.
	sources    map[plugin.Part]*source
}

func (p *poller) run(ctx context.Context) {
	defer p.readers.Wait()
	for ctx.Err() == nil {
		began := time.Now()
		wait := p.interval
		if unconfirmed := p.poll(ctx); unconfirmed {
			began, wait = time.Now(), p.interval/2
		}
		_ = pause.For(ctx, wait-time.Since(began)) // The loop's condition checks ctx.
	}
}

// poll checks who is playing and starts the reads that are due. It reports whether it saw a new player, who must
// be confirmed by another poll.
func (p *poller) poll(ctx context.Context) (unconfirmed bool) {
	health, err := p.client.Health(ctx)
	closed := errors.Is(err, plugin.ErrNotRunning)
	switch {
	case ctx.Err() != nil:
		return false
	case closed:
		p.outbox.setClient(nil)
		p.note(ctx, "/health", nil)
	case err == nil:
		p.outbox.setClient(&health)
		p.note(ctx, "/health", nil)
	default:
		p.note(ctx, "/health", err)
	}
	if closed || health.AtLoginScreen() {
		p.leave(health.AtLoginScreen())
		return false
	}

	seq := p.outbox.nextSeq()
	seen, err := p.identify(ctx)
	if err != nil {
		return false
	}
	presence, unconfirmed := p.follow(seen)
	if presence != nil {
		p.note(ctx, string(plugin.PartState), p.accept(presence, read{plugin.PartState, seq, seen.at, seen.body}))
		p.outbox.sawPlayer(presence.Identity, seen.experience)
		p.startDue(ctx, presence)
	}
	return unconfirmed
}

// sample is one reading of who is playing.
type sample struct {
	id         plugin.Identity // It is zero if nobody is playing, or the client is still loading.
	at         time.Time
	clock      time.Time // It is the time on the game's PC.
	body       []byte
	experience plugin.Experience
	// questless means zero quest points: either a beginner, or a player whose game variables have yet to arrive.
	questless bool
}

// sampleOf decodes the plugin's /state into a sample.
func sampleOf(body []byte) (sample, error) {
	state, _, err := plugin.Tolerant[plugin.State](body)
	seen := sample{at: time.Now(), clock: state.CapturedAt, body: body, experience: state.Experience()}
	seen.questless = state.QuestPoints != nil && *state.QuestPoints == 0
	if id, ok := state.Identity(); ok && !state.Loading() {
		seen.id = id
	}
	// A state without world types is refused, because a seasonal character could be taken for the
	// main account.
	if state.LoggedIn && state.WorldTypes == nil {
		return sample{}, errors.New("worldTypes is missing or has changed, so the game mode is unknown")
	}
	return seen, err
}

// identify reads /state. For a while after that fails, it reads the snapshot instead.
func (p *poller) identify(ctx context.Context) (sample, error) {
	p.mu.Lock()
	avoid := time.Now().Before(p.avoidStateUntil)
	p.mu.Unlock()
	if !avoid {
		seen, err := takeSample(ctx, p.client, plugin.PartState)
		if p.note(ctx, "/state", err); err == nil {
			return seen, nil
		}
	}

	seen, err := takeSample(ctx, p.client, wholeSnapshot)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.avoidStateUntil = time.Time{}
	} else if !avoid {
		p.avoidStateUntil = time.Now().Add(slowPolls * p.interval)
	}
	return seen, err
}

// takeSample reads the state from its own route or from wholeSnapshot, and decodes it.
func takeSample(ctx context.Context, client *plugin.Client, from plugin.Part) (sample, error) {
	bodies, err := fetch(ctx, client, from)
	if err != nil {
		return sample{}, err
	}
	return sampleOf(bodies[plugin.PartState])
}

// follow returns the presence that a sample belongs to, or nil while its player is unconfirmed. A player is
// confirmed by the second sample in a row, because the first may still show the login form's text and the last
// player's values. A player without quest points is confirmed only after the warm-up.
func (p *poller) follow(seen sample) (current *presence, unconfirmed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.presence == nil || p.presence.Identity != seen.id {
		if seen.id != p.candidate {
			p.candidate, p.samples = seen.id, 0
		}
		p.presence = nil
		p.samples++
		confirmed := p.samples > 2*warmUpPolls || p.samples > 1 && !seen.questless // Unconfirmed samples come twice as often as polls.
		if !seen.id.Valid() || !confirmed {
			return nil, seen.id.Valid()
		}
		p.begin(seen)
		if seen.questless {
			p.presence.polls = warmUpPolls
		}
	}
	p.presence.polls++
	p.presence.experience = seen.experience
	if !seen.clock.IsZero() {
		p.presence.clockAhead = seen.clock.Sub(seen.at)
	}
	return p.presence, false
}

// begin starts a presence for a confirmed player, and a new login if the character has changed.
func (p *poller) begin(seen sample) {
	if previous := p.login; previous == nil || previous.Identity != seen.id {
		p.outbox.endLogin()
		p.login = &login{Identity: seen.id, id: rand.Text()}
		if previous != nil && previous.Name == seen.id.Name {
			p.login.carryOver = &carryOver{until: seen.clock}
		}
		p.log.Info("following a player", "account", seen.id.Name, "mode", seen.id.Mode)
	}
	p.presence, p.candidate = &presence{login: p.login, sources: map[plugin.Part]*source{}}, plugin.Identity{}
}

// leave notes that nobody is playing. Wiped says that the login screen was seen, which is the only proof that the
// plugin has forgotten the last character. A refused connection may come from a port forwarder.
func (p *poller) leave(wiped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outbox.endLogin()
	p.presence, p.candidate = nil, plugin.Identity{}
	if wiped {
		p.login = nil
	}
}

// note records how the last read of a source went, and logs each change once.
func (p *poller) note(ctx context.Context, source string, err error) {
	switch {
	case ctx.Err() != nil || errors.Is(err, plugin.ErrNotRunning):
	case err == nil:
		p.outbox.setProblem(source, "")
	case p.outbox.setProblem(source, err.Error()):
		p.log.Warn("cannot read part of the game; the rest goes on", "source", source, "error", err)
	}
}
