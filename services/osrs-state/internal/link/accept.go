package link

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

// warmUpPolls is the number of polls after entering a world during which an empty answer is ignored, because the
// client may still be loading.
const warmUpPolls = 3

// read is one answer of the plugin that is known to be about the player of a presence.
type read struct {
	part plugin.Part
	seq  uint64
	at   time.Time
	body []byte
}

// accept puts a read in the outbox, if it is valid. It returns what was wrong with it.
func (p *poller) accept(s *presence, r read) error {
	p.mu.Lock()
	clock, warm, experience := r.at.Add(s.clockAhead), s.polls > warmUpPolls, s.experience
	p.mu.Unlock()
	e := entry{
		Key:    observationKey{Identity: s.Identity, Part: r.part, Login: s.id},
		ReadAt: r.at,
		Observation: report.Observation{
			Sighting: report.Sighting{Identity: s.Identity, Experience: experience},
			Part:     r.part, Run: p.outbox.run, Seq: r.seq, Clock: clock.UTC(), Digest: plugin.Digest(r.body), Body: r.body,
		},
	}
	if held, unchanged := p.outbox.refresh(e); unchanged {
		return held.problem
	}

	value, ignored, err := plugin.Decode(r.part, r.body)
	if errors.Is(err, plugin.ErrUnknown) {
		return nil
	} else if err != nil {
		return err
	}
	if s.carryOver != nil {
		if value = s.carryOver.remove(r.part, value); value == nil {
			return nil
		}
		if e.Observation.Body, err = json.Marshal(value); err != nil {
			return err
		}
	}
	if !warm && blank(value) {
		p.readAgainSoon(s, r.part)
		return nil
	}
	if !transient(value) {
		e.Key.Login = ""
	}
	if len(ignored) > 0 {
		e.problem = fmt.Errorf("left out %s, whose type has changed", strings.Join(ignored, ", "))
	}
	p.outbox.put(e)
	return e.problem
}

// readAgainSoon makes a heavy part due at the next poll.
func (p *poller) readAgainSoon(s *presence, part plugin.Part) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.source(part).again = true
}

// blank reports whether a value is what the client shows before the server has
// sent the real one.
func blank(value any) bool {
	switch v := value.(type) {
	case plugin.Exchange:
		return len(v.Offers) == 0
	case plugin.Quests:
		started := func(state string) bool { return state != plugin.QuestNotStarted }
		return !slices.ContainsFunc(slices.Collect(maps.Values(v.Quests)), started)
	case plugin.Kills:
		return !slices.ContainsFunc(v.Bosses, func(b plugin.Boss) bool { return b.Kills != nil && *b.Kills > 0 })
	case plugin.CombatTasks:
		return v.TotalCompleted == 0
	}
	return false
}

// transient reports whether a value holds something that the same route will not
// show after the next login.
func transient(value any) bool {
	switch v := value.(type) {
	case plugin.Exchange:
		return v.BuyLimitUsage != nil && len(v.BuyLimitUsage.Items) > 0
	case plugin.CollectionLog:
		return len(openedPages(v)) > 0
	}
	return false
}
