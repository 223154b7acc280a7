package link

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	// wholeSnapshot is the source of all twelve sections.
	wholeSnapshot plugin.Part = "snapshot"

	// slowPolls is the number of polls between heavy reads, and the longest back-off.
	slowPolls = 30
)

// heavy lists the parts that are costly to read, and so are read seldom. Each maps to its summary in the snapshot,
// and is read at once when that changes.
var heavy = map[plugin.Part]plugin.Part{
	plugin.PartCombatTasks: plugin.PartCombatSummary,
	plugin.PartLogCatalog:  plugin.PartLogSummary,
}

// fallbackParts are read one by one while the snapshot fails. One broken section is enough to make it fail.
var fallbackParts = slices.DeleteFunc(slices.Clone(plugin.Sections), func(part plugin.Part) bool {
	return part == plugin.PartState || plugin.Routes[part] == ""
})

// source is the schedule of one route. Each is read on its own, so one that
// hangs delays no other.
type source struct {
	due      int // It is the poll at which to read the route next.
	busy     bool
	again    bool // It is set if the part changed while it was being read.
	failures int
	summary  string // For a heavy part, it is the digest of its summary section.
}

func (s *presence) source(part plugin.Part) *source {
	if s.sources[part] == nil {
		s.sources[part] = &source{}
	}
	return s.sources[part]
}

// startDue starts the read of each route whose turn has come.
func (p *poller) startDue(ctx context.Context, s *presence) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parts := []plugin.Part{wholeSnapshot, plugin.PartExchange, plugin.PartFarming, plugin.PartCombatTasks, plugin.PartLogCatalog}
	if s.source(wholeSnapshot).failures > 0 {
		parts = append(parts, fallbackParts...)
	} else {
		for _, part := range fallbackParts {
			p.outbox.setProblem(routeOf(part), "")
		}
	}
	for _, part := range parts {
		if src := s.source(part); !src.busy && src.due <= s.polls {
			p.start(ctx, s, part)
		}
	}
}

// start reads one source in the background. The caller holds p.mu.
func (p *poller) start(ctx context.Context, s *presence, part plugin.Part) {
	src, began := s.source(part), s.polls
	src.busy, src.again = true, false
	p.readers.Go(func() {
		err := p.readSource(ctx, s, part)
		p.note(ctx, routeOf(part), err)

		p.mu.Lock()
		defer p.mu.Unlock()
		src.busy, src.due = false, began+1
		if err != nil {
			src.failures = min(src.failures+1, 8)
			src.due = s.polls + min(1<<(src.failures-1), slowPolls)
			return
		}
		src.failures = 0
		if _, isHeavy := heavy[part]; isHeavy && !src.again {
			src.due = began + slowPolls
		}
	})
}

// routeOf returns the name of the route or tool that a part is read from, for messages.
func routeOf(part plugin.Part) string {
	switch part {
	case wholeSnapshot:
		return "/snapshot"
	case plugin.PartFarming:
		return "farming_state"
	default:
		return plugin.Routes[part]
	}
}

// readSource reads a route, and accepts it if the same player is there afterwards.
func (p *poller) readSource(ctx context.Context, s *presence, part plugin.Part) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	seq := p.outbox.nextSeq()
	bodies, err := fetch(ctx, p.client, part)
	if err != nil {
		return err
	}
	at := time.Now()

	// The snapshot names its player. After any other route, the player must be read again.
	after, err := sampleOf(bodies[plugin.PartState])
	if err != nil {
		if after, err = p.identify(ctx); err != nil {
			return fmt.Errorf("cannot tell whose it is: %w", err)
		}
	}
	if !p.stillPresent(s, after.id) {
		return nil
	}
	delete(bodies, plugin.PartState)
	if part == wholeSnapshot {
		p.note(ctx, "added sections", p.limitAdded(s.login, bodies))
	}
	for part, body := range bodies {
		p.note(ctx, string(part), p.accept(s, read{part, seq, at, body}))
	}
	p.refreshHeavy(ctx, s, bodies)
	return nil
}

// limitAdded drops the added sections beyond the first few of a login. Each name
// takes a place in the outbox and among the problems.
func (p *poller) limitAdded(l *login, sections map[plugin.Part][]byte) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range slices.Sorted(maps.Keys(sections)) {
		switch {
		case !part.Added() || slices.Contains(l.added, part):
		case len(l.added) < plugin.MaxAdded:
			l.added = append(l.added, part)
		default:
			delete(sections, part)
			err = errTooManyAdded
		}
	}
	return err
}

var errTooManyAdded = fmt.Errorf("the plugin has more than %d that Waygate does not know, and the rest are left out; update Waygate", plugin.MaxAdded)

// stillPresent reports whether a presence goes on, and ends it if someone else was seen.
func (p *poller) stillPresent(s *presence, seen plugin.Identity) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.presence == s && seen != s.Identity {
		p.presence = nil
	}
	return p.presence == s
}

// fetch reads the route of a part or of wholeSnapshot, and returns the body of each part in it.
func fetch(ctx context.Context, client *plugin.Client, part plugin.Part) (map[plugin.Part][]byte, error) {
	if part != wholeSnapshot {
		body, err := client.Read(ctx, part)
		return map[plugin.Part][]byte{part: body}, err
	}
	body, err := client.Get(ctx, routeOf(part))
	if err != nil {
		return nil, err
	}
	return sectionsOf(body)
}

// sectionsOf splits the plugin's snapshot into its sections, with any that a later plugin has added.
func sectionsOf(snapshot []byte) (map[plugin.Part][]byte, error) {
	members, err := plugin.Members(snapshot)
	if err != nil {
		return nil, err
	}
	sections := map[plugin.Part][]byte{}
	for name, value := range members {
		part := plugin.Part(name)
		readAlone := plugin.Routes[part] != "" && !slices.Contains(plugin.Sections, part)
		if part.Valid() && value.Kind() == '{' && !readAlone {
			sections[part] = value
		}
	}
	if len(sections) == 0 {
		return nil, errors.New("it has no sections")
	}
	return sections, nil
}

// refreshHeavy reads a heavy part as soon as its summary changes.
func (p *poller) refreshHeavy(ctx context.Context, s *presence, sections map[plugin.Part][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for part, summary := range heavy {
		if sections[summary] == nil {
			continue
		}
		src, digest := s.source(part), plugin.Digest(sections[summary])
		switch {
		case digest == src.summary || src.failures > 0:
		case src.busy:
			src.again = true
		default:
			p.start(ctx, s, part)
		}
		src.summary = digest
	}
}
