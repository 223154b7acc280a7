package tools

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

// resource is one of the plugin's REST routes, about the account that is named, or else the caller's that was seen last.
type resource struct {
	name, title string
	parts       []plugin.Part // These are the parts that it is made from.
	read        func(account.View, accountArg) (document, error)
}

const healthResource = "health"

var resources = []resource{
	wholePart(plugin.PartState, "Skills and status"),
	wholePart(plugin.PartQuests, "Quests"),
	wholePart(plugin.PartDiaries, "Achievement diaries"),
	wholePart(plugin.PartCombatTasks, "Combat achievements"),
	wholePart(plugin.PartSlayer, "Slayer"),
	wholePart(plugin.PartKills, "Boss kill counts"),
	wholePart(plugin.PartInventory, "Inventory"),
	wholePart(plugin.PartEquipment, "Worn equipment"),
	wholePart(plugin.PartBank, "Bank"),
	wholePart(plugin.PartLogCatalog, "Collection log"),
	wholePart(plugin.PartActivities, "Activities"),
	wholePart(plugin.PartCharges, "Item charges"),
	{"grand-exchange", "Grand Exchange offers", []plugin.Part{plugin.PartExchange}, grandExchange},
	{"farming", "Farming patches", []plugin.Part{plugin.PartFarming}, func(v account.View, _ accountArg) (document, error) {
		return farmingState(v, farmingArgs{})
	}},
	{"birdhouses", "Bird houses", []plugin.Part{plugin.PartFarming}, birdHouses},
	{"snapshot", "All sections", plugin.Sections, func(v account.View, _ accountArg) (document, error) {
		return snapshotOf(v, nil).document(v)
	}},
}

// wholePart returns the resource that serves one part as it was last seen.
func wholePart(part plugin.Part, title string) resource {
	name := plugin.Routes[part][1:]
	return resource{name, title, []plugin.Part{part}, func(v account.View, _ accountArg) (document, error) {
		value := partOf(v, part)
		if value == nil {
			return nil, neverSeen(v, name)
		}
		return compose(value, v.Observed(part))
	}}
}

func (t tools) registerResources(s *spoke.Spoke) {
	health := spoke.Resource{Name: healthResource, Title: "Game client status", Description: "Whether RuneLite is running and logged in."}
	parameters := []string{"account"}
	spoke.HandleResourceQuery(s, health, parameters, t.clientStatus)
	for _, r := range resources {
		description := fmt.Sprintf("The plugin's /%s, as last seen of your account.", r.name)
		spoke.HandleResourceQuery(s, spoke.Resource{Name: r.name, Title: r.title, Description: description}, parameters, about(t, r.read))
	}
}

// announceTimeout allows for fetching the item list, and then for storing an event.
const announceTimeout = 10 * time.Second

// retriedEvents lists the kinds that the tracker announces again until they are stored.
var retriedEvents = []string{account.PatchReady, account.BirdHouseReady, account.PriceAlert}

// Notifier passes a tracker's changes on as the spoke's events and resource updates.
type Notifier struct {
	Spoke  *spoke.Spoke
	Prices *prices.Client // It names the item of an offer from a file.
	Logger *slog.Logger
}

// Announce implements tracker.Notifier.
func (a Notifier) Announce(ctx context.Context, owner string, e account.Event) bool {
	// The context ignores a stop. Otherwise the event might be stored without that being noted, and
	// be emitted again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTimeout)
	defer cancel()
	if e.ItemID != 0 && e.Item == "" {
		e.Item = a.Prices.Names(ctx).NameOf(e.ItemID)
	}
	id := fmt.Sprintf("%x", fmt.Sprint(e.Account, e.Subject, e.Level, e.At.UnixMilli())) // It is in hex, because a header cannot hold every character.
	err := a.Spoke.Emit(ctx, spoke.Event{Kind: e.Kind, Owner: owner, ID: id, Data: e})
	switch {
	case err == nil:
	case slices.Contains(retriedEvents, e.Kind):
		a.Logger.Debug("an event will be tried again", "kind", e.Kind, "error", err)
	default:
		a.Logger.Warn("an event was lost", "kind", e.Kind, "error", err)
	}
	return err == nil
}

// Changed implements tracker.Notifier.
func (a Notifier) Changed(owner string, parts []plugin.Part) {
	for _, r := range resources {
		if slices.ContainsFunc(r.parts, func(part plugin.Part) bool { return slices.Contains(parts, part) }) {
			a.Spoke.ResourceChanged(r.name, owner)
		}
	}
}

// ClientChanged implements tracker.Notifier.
func (a Notifier) ClientChanged(owner string) { a.Spoke.ResourceChanged(healthResource, owner) }
