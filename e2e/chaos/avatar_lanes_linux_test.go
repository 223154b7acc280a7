package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/proto"
)

// alder plays all the time, birch is started and stopped, and cedar takes spare directions.
const alder, birch, cedar = "alder", "birch", "cedar"

const firstOwner = "owner0"

func (s *site) avatarLanes(f front) []lane {
	c := s.newClient(f, statelessRevision)
	for _, name := range []string{alder, birch, cedar} {
		s.insist(c, "rsbot_create_avatar", newAvatar(name, firstOwner))
	}
	s.insist(c, "rsbot_start_avatar", named(alder))
	needs := []string{hub, f.name, runner, postgres}
	created := make(chan string, 100)
	return []lane{
		s.creations(c, needs, created), s.directions(c, needs, created), s.startsAndStops(c, append(needs, rsWorld)),
		{
			name: "playing", needs: []string{runner, rsWorld}, every: 250 * time.Millisecond, atOnce: 8,
			do: func(context.Context, string) operation {
				if s.avatars.world.Presence(alder).ClientID == "" {
					return operation{outcome: unanswered, answer: alder + " is not logged in"}
				}
				return operation{outcome: succeeded}
			},
		},
	}
}

func named(avatar string) string { return fmt.Sprintf(`{"avatar":%q}`, avatar) }

func newAvatar(name, owner string) string {
	return fmt.Sprintf(`{"avatar":%q,"owner":%q,"engine":"claude-code"}`, name, owner)
}

type avatarStatus struct {
	Enabled   bool
	Direction string
}

// insist repeats a call until Waygate gives a definite answer, and reports whether that is a result.
func (s *site) insist(c *client, tool, arguments string) (status avatarStatus, ok bool) {
	eventually(s.t, tool+" is answered", func() bool {
		outcome, text := c.call(tool, arguments)
		ok = outcome == succeeded && json.Unmarshal([]byte(text), &status) == nil
		return ok || outcome == string(proto.Conflict) || outcome == string(proto.NotFound) && tool == "rsbot_avatar_status"
	})
	return status, ok
}

// creations makes avatars that are named after their operation.
func (s *site) creations(c *client, needs []string, created chan<- string) lane {
	const avatarsPerOwner = 90
	var tried sync.Map
	var count atomic.Int64
	return lane{
		name: "creations", needs: needs, every: 500 * time.Millisecond, atOnce: 8,
		do: func(_ context.Context, id string) operation {
			owner := fmt.Sprint("owner", count.Add(1)/avatarsPerOwner)
			if err := s.addOwner(owner); err != nil {
				return operation{outcome: unanswered, answer: err.Error()}
			}
			tried.Store(id, true)
			op := operation{write: true, want: id}
			if op.outcome, op.answer = c.call("rsbot_create_avatar", newAvatar(id, owner)); op.outcome == succeeded {
				select {
				case created <- id:
				default:
				}
			}
			return op
		},
		audit: func() {
			for id := range tried.Range {
				status, exists := s.insist(c, "rsbot_avatar_status", named(id.(string)))
				if exists {
					s.received(id.(string))
				}
				if status.Direction != "" {
					s.received(status.Direction)
				}
			}
		},
	}
}

// directions directs each new avatar at most once, so that no later change can hide a lost one.
func (s *site) directions(c *client, needs []string, created <-chan string) lane {
	return lane{
		name: "directions", needs: needs, every: 750 * time.Millisecond, atOnce: 8,
		do: func(_ context.Context, id string) operation {
			op, name := operation{want: id}, cedar
			select {
			case name = <-created:
				op.write = true
			default: // waiting for one would count the pace of creations as recovery
			}
			op.outcome, op.answer = c.call("rsbot_direct_avatar", fmt.Sprintf(`{"avatar":%q,"direction":%q}`, name, id))
			return op
		},
	}
}

// startsAndStops switches birch now and then. In between, it checks that the last switch holds.
func (s *site) startsAndStops(c *client, needs []string) lane {
	const looksPerSwitch = 8
	var turn sync.Mutex // guards these three, and is held through a call
	var looks int
	var enabled bool
	var last string // the switch that should hold, unless a later one may have been made
	look := func(id string) (op operation) {
		var status avatarStatus
		op.outcome, op.answer = c.call("rsbot_avatar_status", named(birch))
		if op.outcome == succeeded && last != "" {
			fact := fmt.Sprintf("the switch %s, as seen by %s", last, id)
			s.acknowledge(fact)
			if json.Unmarshal([]byte(op.answer), &status) == nil && status.Enabled == enabled {
				s.found(fact)
			}
		}
		return op
	}
	return lane{
		name: "starts and stops", needs: needs, every: 500 * time.Millisecond, atOnce: 8,
		do: func(_ context.Context, id string) (op operation) {
			if !turn.TryLock() {
				op.outcome, op.answer = c.call("rsbot_avatar_status", named(birch))
				return op
			}
			defer turn.Unlock()
			if looks++; looks%looksPerSwitch != 0 {
				return look(id)
			}
			tool := "rsbot_start_avatar"
			if enabled {
				tool = "rsbot_stop_avatar"
			}
			switch op.outcome, op.answer = c.call(tool, named(birch)); op.outcome {
			case succeeded:
				enabled, last = !enabled, id
			case string(proto.Unavailable): // nothing was done
			default:
				last = ""
			}
			return op
		},
		audit: func() { look(newID()) },
	}
}
