package osrs

import (
	"slices"
	"strings"
	"time"
)

// onPC returns a true time as the Time Tracking plugin recorded it, shifted by the error of the
// PC's clock.
func (g *game) onPC(t time.Time) time.Time { return t.Add(g.clockError).Truncate(time.Second) }

func (g *game) secondsUntil(t time.Time) int64 { return t.Unix() - g.now().Unix() }

func (g *game) visited(at time.Time) object {
	return object{"observedAt": stamp(g.onPC(at)), "observedSecondsAgo": -g.secondsUntil(g.onPC(at))}
}

func (g *game) farming(a arguments) object {
	if g.player == nil || len(g.player.Patches)+len(g.player.BirdHouses) == 0 {
		return g.captured(object{"available": false, "note": "Time Tracking has no observations."})
	}
	wanted := func(filter []string, value string) bool { return len(filter) == 0 || slices.Contains(filter, value) }
	summary, patches := map[string]int{"observedPatches": len(g.player.Patches)}, []object{}
	for _, patch := range g.player.Patches {
		summary[strings.ToLower(patch.State)]++
		row := g.patch(patch)
		if wanted(a.Tabs, patch.Group) && wanted(a.States, patch.State) && (a.IncludeBare || row["bare"] == false) {
			patches = append(patches, row)
		}
	}
	return g.captured(object{
		"available": true, "summary": summary, "patches": patches, "birdHouses": g.birdHouses(), "dataSource": "simulated",
	})
}

func (g *game) patch(p Patch) object {
	o := g.visited(p.VisitedAt)
	o["region"], o["type"], o["patchGroup"], o["state"] = p.Region, p.Type, p.Group, p.State
	if p.Name != "" {
		o["patch"] = p.Name
	}
	if p.State == "UNKNOWN" {
		o["bare"], o["ready"], o["varbitValue"] = false, false, 255
		return o
	}
	done := g.onPC(p.DoneAt)
	crop := p.Produce != "Weeds"
	ready := crop && (p.State == "HARVESTABLE" || p.State == "GROWING" && !done.After(g.now()))
	o["produce"], o["ready"], o["stage"], o["stages"] = p.Produce, ready, 1, 5
	o["bare"] = !crop || p.State == "EMPTY" || p.State == "FILLING"
	switch {
	case p.DoneAt.IsZero():
	case ready:
		o["stage"], o["regrowsAt"] = 4, stamp(done)
	default:
		o["readyAt"], o["readyInSeconds"] = stamp(done), g.secondsUntil(done)
	}
	return o
}

func (g *game) birdHouses() object {
	if g.player == nil || len(g.player.BirdHouses) == 0 {
		return object{"available": false, "note": "Time Tracking has no observations."}
	}
	var houses []object
	var ready, filling, needsSeeding int
	var next time.Time
	for _, house := range g.player.BirdHouses {
		o := g.visited(house.VisitedAt)
		o["space"], o["state"] = house.Space, house.State
		if house.State != "EMPTY" {
			o["type"] = "Yew Bird House"
		}
		full := g.onPC(house.VisitedAt).Add(50 * time.Minute)
		switch {
		case house.State != "SEEDED":
			needsSeeding++
		case full.After(g.now()):
			o["ready"], o["readyAt"], o["readyInSeconds"] = false, stamp(full), g.secondsUntil(full)
			filling++
			if next.IsZero() || full.Before(next) {
				next = full
			}
		default:
			o["ready"] = true
			ready++
		}
		houses = append(houses, o)
	}
	summary := object{"readyToDismantle": ready, "filling": filling, "needsSeeding": needsSeeding}
	if filling > 0 {
		summary["nextReadyAt"], summary["nextReadyInSeconds"] = stamp(next), g.secondsUntil(next)
	}
	return object{"available": true, "summary": summary, "houses": houses}
}
