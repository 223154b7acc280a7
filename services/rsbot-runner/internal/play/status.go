package play

import (
	"sync"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	// statusInterval is how often a player checks whether its avatar is really playing.
	statusInterval = time.Second
	// silenceLimit is how long the world or the provider may send nothing before the status says so.
	silenceLimit = 10 * time.Second
	// repeatAfter is the least time between two notices of the same obstacle in the feed. One that
	// comes and goes, such as a slow model, would otherwise fill it.
	repeatAfter = 10 * time.Minute
)

// shownStatus holds what a player needs to work out the status that owners see.
type shownStatus struct {
	sync.Mutex
	// intended is what the agent's loop is doing. It is Playing throughout a turn, and in the pause after one.
	intended avatar.Status
	// noticed is when the feed last told of each obstacle.
	noticed map[string]time.Time
}

// setStatus records what the agent's loop is doing.
func (p *Player) setStatus(status avatar.Status) {
	p.status.Lock()
	p.status.intended = status
	p.status.Unlock()
	p.refreshStatus()
}

// refreshStatus shows the intended status, unless something keeps an avatar that should be playing from doing so.
func (p *Player) refreshStatus() {
	s := &p.status
	s.Lock()
	defer s.Unlock()
	status, obstacle := s.intended, ""
	var until time.Time
	if status.State == avatar.Playing {
		obstacle, until = p.obstacle()
	}
	if obstacle != "" {
		status = avatar.Status{State: avatar.Waiting, Reason: obstacle, Resumes: until.UTC().Round(time.Second)}
	}
	switch {
	case !p.feed.setStatus(status):
	case obstacle == "":
		p.announce(status)
	case time.Since(s.noticed[obstacle]) > repeatAfter:
		s.noticed[obstacle] = time.Now()
		p.announce(status)
	default:
		p.Report.Status(p.avatar, status)
	}
}

// obstacle returns what keeps the avatar from playing just now, or "", and when that will end if this is known.
func (p *Player) obstacle() (reason string, until time.Time) {
	if c := p.character.Load(); c != nil {
		if seen := c.bridge.Sighting(); c.dropped.Load() || (seen != nil && time.Since(seen.At) > silenceLimit) {
			return "the world is down, or its character has lost the connection", time.Time{}
		}
	}
	if proxy := p.proxy.Load(); proxy != nil {
		return proxy.Trouble(silenceLimit)
	}
	return "", time.Time{}
}

// announce reports a new status to the hub and, unless it is Playing, in the feed.
func (p *Player) announce(status avatar.Status) {
	p.Report.Status(p.avatar, status)
	switch {
	case status.State == avatar.Playing:
	case status.Reason != "":
		p.notice("Now %s: %s", status.State, status.Reason)
	default:
		p.notice("Now %s.", status.State)
	}
}
