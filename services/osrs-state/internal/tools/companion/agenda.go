package companion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// An agenda sorts an account's timers by when they need the player's attention.
type agenda struct {
	Ready          []task    `json:"ready"`
	Soon           []task    `json:"soon"`
	NeedsAttention []task    `json:"needsAttention"`
	LaterCount     int       `json:"laterCount"`
	NextLaterAt    time.Time `json:"nextLaterAt,omitzero"`
	BarePatches    int       `json:"barePatches,omitzero"`

	now, horizon time.Time
}

type task struct {
	Kind      string    `json:"kind"`
	What      string    `json:"what"`
	Where     string    `json:"where,omitzero"`
	At        time.Time `json:"at,omitzero"`
	InSeconds int64     `json:"inSeconds,omitzero"`
}

func newAgenda(view account.View, soon time.Duration) agenda {
	a := agenda{Ready: []task{}, Soon: []task{}, NeedsAttention: []task{}, now: view.Now, horizon: view.Now.Add(soon)}
	farming := view.FarmingAt(view.Now)
	for _, patch := range farming.Patches {
		a.addPatch(patch)
	}
	for _, house := range farming.BirdHouses.Houses {
		a.addBirdHouse(house)
	}
	exchange, _ := view.ExchangeAt(view.Now)
	for _, offer := range exchange.Offers {
		a.addOffer(offer)
	}
	// Looking back one window also finds the limits that have reset lately.
	for _, bought := range view.BoughtAt(view.Now.Add(-plugin.BuyWindow)) {
		what := fmt.Sprintf("%s (%d bought)", itemName(bought.Item, bought.ItemID), bought.BoughtInWindow)
		if bought.BoughtInWindow == 0 { // RuneLite's files have no quantity.
			what = itemName(bought.Item, bought.ItemID)
		}
		a.schedule(task{Kind: "buyLimit", What: what}, bought.WindowResetsAt)
	}
	slices.SortStableFunc(a.Soon, func(x, y task) int { return x.At.Compare(y.At) })
	return a
}

// schedule files a task as ready, due soon or later.
func (a *agenda) schedule(t task, at time.Time) {
	t.At = at.UTC()
	switch {
	case !at.After(a.now):
		a.Ready = append(a.Ready, t)
	case !at.After(a.horizon):
		t.InSeconds = max(int64(at.Sub(a.now).Seconds()), 1)
		a.Soon = append(a.Soon, t)
	default:
		a.LaterCount++
		if a.NextLaterAt.IsZero() || at.Before(a.NextLaterAt) {
			a.NextLaterAt = t.At
		}
	}
}

func (a *agenda) addPatch(p plugin.Patch) {
	kind := strings.ToLower(strings.ReplaceAll(p.Type, "_", " "))
	t := task{Kind: "patch", What: cmp.Or(p.Produce, "Unknown crop"), Where: strings.TrimSpace(p.Region+" "+p.Patch) + " (" + kind + ")"}
	switch {
	case p.Bare:
		a.BarePatches++
	case p.State == "DISEASED" || p.State == "DEAD":
		t.What += " is " + strings.ToLower(p.State)
		a.NeedsAttention = append(a.NeedsAttention, t)
	case p.Ready:
		a.Ready = append(a.Ready, t)
	case p.Growing():
		a.schedule(t, p.ReadyAt)
	}
}

func (a *agenda) addBirdHouse(h plugin.BirdHouse) {
	t := task{Kind: "birdHouse", What: cmp.Or(h.Type, "Bird house"), Where: h.Space}
	switch {
	case h.ReadyBy(a.now):
		a.Ready = append(a.Ready, t)
	case h.State == "SEEDED":
		a.schedule(t, h.FullAt())
	case h.State == "BUILT":
		t.What += " has no seed"
		a.NeedsAttention = append(a.NeedsAttention, t)
	case h.State == "EMPTY":
		t.What = "No bird house is built"
		a.NeedsAttention = append(a.NeedsAttention, t)
	}
}

// awaitingCollection says what became of an offer, for the states that hold
// items or coins to collect.
var awaitingCollection = map[string]string{
	"BOUGHT":         "Bought",
	"SOLD":           "Sold",
	"CANCELLED_BUY":  "Cancelled after buying",
	"CANCELLED_SELL": "Cancelled after selling",
}

func (a *agenda) addOffer(o plugin.Offer) {
	if outcome, over := awaitingCollection[o.State]; over {
		what := fmt.Sprintf("%s %d × %s for %d coins", outcome, o.QuantityFilled, itemName(o.Item, o.ItemID), o.CoinsExchanged)
		a.Ready = append(a.Ready, task{Kind: "offer", What: what, Where: "Grand Exchange"})
	}
}

func itemName(name string, id int) string { return cmp.Or(name, fmt.Sprint("item ", id)) }
