package account

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// The kinds of Event.
const (
	LevelUp        = "level_up"
	QuestFinished  = "quest_finished"
	OfferFilled    = "offer_filled"
	PatchReady     = "patch_ready"
	BirdHouseReady = "birdhouse_ready"
	PriceAlert     = "price_alert"
)

// EventKinds lists every kind of Event.
var EventKinds = []string{LevelUp, QuestFinished, OfferFilled, PatchReady, BirdHouseReady, PriceAlert}

// Event is news about an account. Each kind fills its own fields.
type Event struct {
	Kind    string    `json:"-"`
	Subject string    `json:"-"`                // It tells apart events of one kind and account.
	Account string    `json:"account,omitzero"` // It is empty for a price alert, which belongs to an owner.
	At      time.Time `json:"at"`

	Skill         string `json:"skill,omitzero"`
	Level         int    `json:"level,omitzero"`
	PreviousLevel int    `json:"previousLevel,omitzero"`

	Quest string `json:"quest,omitzero"`

	State    string `json:"state,omitzero"` // It is BOUGHT or SOLD.
	ItemID   int    `json:"itemId,omitzero"`
	Item     string `json:"item,omitzero"`
	Quantity int64  `json:"quantity,omitzero"`
	Coins    int64  `json:"coins,omitzero"`

	// A price alert has ItemID, Item, the Price that set it off, and either Below or Above.
	Price int64 `json:"price,omitzero"`
	Below int64 `json:"below,omitzero"`
	Above int64 `json:"above,omitzero"`

	Region  string `json:"region,omitzero"`
	Patch   string `json:"patch,omitzero"`
	Type    string `json:"type,omitzero"`
	Produce string `json:"produce,omitzero"`
	Space   string `json:"space,omitzero"`
}

// Events returns what happened between two versions of an account. A part that is seen for the first time gives no
// events.
func Events(before, after *Account) []Event {
	events := slices.Concat(levelUps(before, after), finishedQuests(before, after), filledOffers(before, after))
	for i := range events {
		events[i].Account = after.ID()
	}
	return events
}

// isNews reports whether a part was known, and has been replaced by one that is certainly more recent.
func isNews[T any](before, after *Known[T]) bool {
	if before == nil || before == after {
		return false
	}
	if after.Stamp.At.IsZero() {
		return after.Stamp.Source == plugin.SourceHiscores
	}
	return !after.Stamp.At.Before(before.Stamp.Found)
}

func levelUps(before, after *Account) (events []Event) {
	if !isNews(before.State, after.State) {
		return nil
	}
	skills := after.State.Value.Skills
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		if old, ok := before.State.Value.Skills[name]; ok && skills[name].Level > old.Level {
			events = append(events, Event{
				Kind: LevelUp, Subject: name, At: after.State.Stamp.Time(),
				Skill: name, Level: skills[name].Level, PreviousLevel: old.Level,
			})
		}
	}
	return events
}

func finishedQuests(before, after *Account) (events []Event) {
	if !isNews(before.Quests, after.Quests) {
		return nil
	}
	quests := after.Quests.Value.Quests
	for _, name := range slices.Sorted(maps.Keys(quests)) {
		old, ok := before.Quests.Value.Quests[name]
		if ok && old != plugin.QuestFinished && quests[name] == plugin.QuestFinished {
			events = append(events, Event{Kind: QuestFinished, Subject: name, At: after.Quests.Stamp.At, Quest: name})
		}
	}
	return events
}

func filledOffers(before, after *Account) (events []Event) {
	if !isNews(before.Exchange, after.Exchange) {
		return nil
	}
	earlier := index(before.Exchange.Value.Latest.Offers, func(o plugin.Offer) int { return o.Slot })
	for _, offer := range after.Exchange.Value.Latest.Offers {
		old := earlier[offer.Slot]
		same := old.State == offer.State && old.ItemID == offer.ItemID && old.CoinsExchanged == offer.CoinsExchanged
		if offer.Filled() && !same {
			events = append(events, Event{
				Kind: OfferFilled, Subject: strconv.Itoa(offer.Slot), At: after.Exchange.Stamp.At, State: offer.State,
				ItemID: offer.ItemID, Item: offer.Item, Quantity: offer.QuantityFilled, Coins: offer.CoinsExchanged,
			})
		}
	}
	return events
}

// Ripe returns an event for each patch and bird house that is ready at now.
func (a *Account) Ripe(now time.Time) (events []Event) {
	if a.Farming == nil {
		return nil
	}
	for _, p := range a.Farming.Value.Patches {
		if p.ReadyBy(now) {
			events = append(events, Event{
				Kind: PatchReady, Subject: p.Key(), Account: a.ID(), At: readySince(p, now),
				Region: p.Region, Patch: p.Patch, Type: p.Type, Produce: p.Produce,
			})
		}
	}
	for _, h := range a.Farming.Value.BirdHouses.Houses {
		if h.ReadyBy(now) {
			events = append(events, Event{
				Kind: BirdHouseReady, Subject: houseKey(h), Account: a.ID(), At: h.FullAt(), Space: h.Space, Type: h.Type,
			})
		}
	}
	return events
}

func readySince(p plugin.Patch, now time.Time) time.Time {
	switch {
	case !p.ReadyAt.IsZero():
		return p.ReadyAt
	case !p.RegrowsAt.IsZero() && p.RegrowsAt.Before(now):
		return p.RegrowsAt
	default:
		return p.ObservedAt
	}
}
