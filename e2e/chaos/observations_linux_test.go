package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/sim/osrs"
)

// bosses is about as many as the game has.
const bosses = 100

func observed(kills int) string { return fmt.Sprint("the observation ", kills) }

// observations has the game show one boss at a time, each with a count of its own.
// That count must still be there when the boss comes round again, so no later
// reading can make up for one that Waygate showed and then lost.
func (s *site) observations(f front) lane {
	c := s.newClient(f, statelessRevision)
	var mu sync.Mutex // guards these two
	var last int
	var shown []int

	look := func() (outcome, text string, counts []int) {
		if outcome, text = c.read("waygate://osrs/default/kc"); outcome != succeeded {
			return outcome, text, nil
		}
		counts = killCounts(text)
		mu.Lock()
		defer mu.Unlock()
		// Answers can overtake each other, and a count that the game has replaced proves nothing.
		if newest := highest(counts); newest >= highest(shown) && newest > max(0, last-bosses) {
			shown = counts
			s.acknowledge(observed(newest))
		}
		return outcome, text, counts
	}
	kill := func() int {
		mu.Lock()
		defer mu.Unlock()
		last++
		if replaced := last - bosses; slices.Contains(shown, replaced) {
			s.found(observed(replaced))
		}
		s.runeLite.Play(func(*osrs.Player) { s.character.Kills = map[string]int{fmt.Sprint("Boss ", last%bosses): last} })
		return last
	}
	return lane{
		name: "observations", needs: []string{hub, f.name, osrsState, osrsLink, runeLite}, every: 500 * time.Millisecond, atOnce: 24,
		do: func(ctx context.Context, _ string) (op operation) {
			kills := kill()
			op.outcome, op.answer = await(ctx, func() (string, string) {
				outcome, text, counts := look()
				if outcome != succeeded {
					return outcome, text
				}
				if highest(counts) < kills {
					return "", ""
				}
				return succeeded, ""
			})
			return op
		},
		audit: func() {
			eventually(s.t, "the kills can be read", func() bool {
				outcome, _, counts := look()
				for _, kills := range counts {
					s.found(observed(kills))
				}
				return outcome == succeeded
			})
		},
	}
}

func highest(counts []int) int {
	if len(counts) == 0 {
		return 0
	}
	return slices.Max(counts)
}

func killCounts(resource string) (counts []int) {
	var kc struct{ Bosses []struct{ Kills int } }
	_ = json.Unmarshal([]byte(resource), &kc) // without counts the lane never succeeds
	for _, boss := range kc.Bosses {
		counts = append(counts, boss.Kills)
	}
	return counts
}
