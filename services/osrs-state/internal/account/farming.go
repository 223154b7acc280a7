package account

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// FarmingAt returns every known patch, bare ones included, and the bird houses,
// rolled forward to now. Ready patches come first, then those that finish
// soonest. Available is false if nothing is known.
func (a *Account) FarmingAt(now time.Time) plugin.Farming {
	if a.Farming == nil {
		return plugin.Farming{}
	}
	farming := a.Farming.Value
	farming.Summary = map[string]int{"observedPatches": len(farming.Patches)}
	farming.Patches = append([]plugin.Patch{}, farming.Patches...)
	for i, patch := range farming.Patches {
		patch.Stage = a.stageAt(patch, now)
		farming.Patches[i] = patchAt(patch, now)
		farming.Summary[strings.ToLower(patch.State)]++
	}
	slices.SortStableFunc(farming.Patches, func(a, b plugin.Patch) int { return cmp.Compare(wait(a), wait(b)) })
	farming.BirdHouses = birdHousesAt(farming.BirdHouses, now)
	return farming
}

// wait returns the key that patches are sorted by: ready ones first, then by time left, then the rest.
func wait(p plugin.Patch) int64 {
	switch {
	case p.Ready:
		return math.MinInt64
	case p.Bare || p.ReadyInSeconds == nil:
		return math.MaxInt64
	default:
		return *p.ReadyInSeconds
	}
}

// patchAt brings the readiness and the ages of a patch up to now.
func patchAt(p plugin.Patch, now time.Time) plugin.Patch {
	if !p.Ready && p.ReadyBy(now) {
		p.Ready, p.RegrowsAt, p.ReadyAt = true, p.ReadyAt, time.Time{}
	}
	if p.CheckWhenGrown {
		p.NeedsHealthCheck, p.CheckWhenGrown = p.Ready, false
	}
	p.ReadyInSeconds = nil
	if !p.ReadyAt.IsZero() {
		p.ReadyInSeconds = new(seconds(now, p.ReadyAt))
	}
	p.ObservedSecondsAgo = max(0, seconds(p.ObservedAt, now))
	return p
}

// birdHousesAt brings the readiness and the ages of the bird houses up to now.
func birdHousesAt(birds plugin.BirdHouses, now time.Time) plugin.BirdHouses {
	if !birds.Available {
		return plugin.BirdHouses{Extra: plugin.Extra(`{"note":"No bird house has been seen. Pass them once with Time Tracking on."}`)}
	}
	summary := &plugin.BirdSummary{}
	birds.Summary = summary
	birds.Houses = slices.Clone(birds.Houses)
	for i := range birds.Houses {
		house := &birds.Houses[i]
		house.ObservedSecondsAgo = max(0, seconds(house.ObservedAt, now))
		house.ReadyAt, house.ReadyInSeconds = time.Time{}, nil
		switch {
		case house.ReadyBy(now):
			house.Ready = new(true)
			summary.ReadyToDismantle++
		case house.State == "SEEDED":
			house.Ready, house.ReadyAt, house.ReadyInSeconds = new(false), house.FullAt(), new(seconds(now, house.FullAt()))
			summary.Filling++
			if summary.NextReadyAt.IsZero() || house.ReadyAt.Before(summary.NextReadyAt) {
				summary.NextReadyAt, summary.NextReadyInSeconds = house.ReadyAt, house.ReadyInSeconds
			}
		case house.State == "BUILT" || house.State == "EMPTY":
			summary.NeedsSeeding++
		}
	}
	return birds
}
