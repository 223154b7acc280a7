package tools

import (
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

func grandExchange(v account.View, _ accountArg) (document, error) {
	exchange, known := v.ExchangeAt(v.Now)
	if !known {
		return nil, neverSeen(v, "Grand Exchange offers")
	}
	return compose(exchange, datedBy(v, plugin.PartExchange))
}

type farmingArgs struct {
	accountArg
	Tabs        []string `json:"tabs"`
	States      []string `json:"states"`
	IncludeBare bool     `json:"includeBare"`
}

var noFarming = note{"Nothing has been seen. Enable RuneLite's Time Tracking plugin, and visit a patch."}

func farmingState(v account.View, in farmingArgs) (document, error) {
	farming, date := v.FarmingAt(v.Now), datedBy(v, plugin.PartFarming)
	if !farming.Available {
		return compose(farming, noFarming, date)
	}
	excludes := func(filter []string, value string) bool { return len(filter) > 0 && !slices.Contains(filter, value) }
	farming.Patches = slices.DeleteFunc(farming.Patches, func(p plugin.Patch) bool {
		return excludes(in.Tabs, p.Group) || excludes(in.States, p.State) || p.Bare && !in.IncludeBare
	})
	if result, err := compose(farming, date); err != nil || len(result) <= maxResult {
		return result, err
	}
	farming.Patches = nil
	return compose(farming, date, note{"The patches are left out for size. Set tabs or states to list them."})
}

func birdHouses(v account.View, _ accountArg) (document, error) {
	farming, date := v.FarmingAt(v.Now), datedBy(v, plugin.PartFarming)
	if !farming.Available {
		return compose(plugin.BirdHouses{}, noFarming, date)
	}
	return compose(farming.BirdHouses, date)
}
