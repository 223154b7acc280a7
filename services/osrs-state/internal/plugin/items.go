package plugin

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Container is the bank, the inventory or the worn equipment.
type Container struct {
	Container    string    `json:"container"`
	Available    bool      `json:"available"`
	CapturedAt   time.Time `json:"capturedAt,omitzero"` // For the bank, it is the time of its last change.
	CapturedAtMs int64     `json:"capturedAtMs,omitzero"`
	AgeSeconds   *int64    `json:"ageSeconds,omitzero"`
	Items        []Item    `json:"items,omitzero"`
	Placeholders *int      `json:"placeholderCount,omitzero"`
	Tabs         []BankTab `json:"tabs,omitzero"`
	Extra        Extra     `json:",embed"`
}

// Holdings returns a digest of how many of each item the container holds. It is the same whichever source saw them,
// because it leaves out names, slots and placeholders.
func (c Container) Holdings() string {
	counts := make(map[int]int64, len(c.Items))
	for _, item := range c.Items {
		if item.Owned() && !item.IsPlaceholder() {
			counts[item.ID] += item.Qty
		}
	}
	var stacks []byte
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		stacks = binary.AppendVarint(binary.AppendVarint(stacks, int64(id)), counts[id])
	}
	return fmt.Sprintf("%x", sha256.Sum256(stacks))
}

// Item is one stack in a Container. Its ID is raw: a noted item has its own.
type Item struct {
	ID          int    `json:"id"`
	Qty         int64  `json:"qty"`
	Name        string `json:"name,omitzero"`
	BankSlot    *int   `json:"bankSlot,omitzero"`
	Slot        string `json:"slot,omitzero"` // It says where the item is worn.
	Placeholder bool   `json:"placeholder,omitzero"`
	Extra       Extra  `json:",embed"`
}

// BankFiller is the id of the item that players put in a bank to block a slot.
const BankFiller = 20594

// Owned reports whether the stack is real, and does not just reserve a bank slot.
func (i Item) Owned() bool { return i.Qty > 0 && !i.Placeholder && i.ID != BankFiller }

// placeholderIDs has bit id%8 of byte id/8 set for each id of a bank placeholder.
// The ids are the game's, as RuneLite (BSD 2-Clause) listed them in August 2026.
// Its test rebuilds it.
//
//go:embed placeholders.bin
var placeholderIDs []byte

// IsPlaceholder reports whether the stack only reserves a bank slot. It checks the id as well as the flag, because
// older clients give placeholders a quantity of one.
func (i Item) IsPlaceholder() bool {
	byID := i.ID >= 0 && i.ID/8 < len(placeholderIDs) && placeholderIDs[i.ID/8]&(1<<(i.ID%8)) != 0
	return i.Placeholder || i.Qty == 0 || i.Qty == 1 && byID
}

// BankTab is a run of bank slots.
type BankTab struct {
	Tab   int   `json:"tab"`
	Start int   `json:"start"`
	Count int   `json:"count"`
	Extra Extra `json:",embed"`
}

// Exchange is the plugin's /grand-exchange.
type Exchange struct {
	CapturedAt    time.Time `json:"capturedAt,omitzero"`
	Offers        []Offer   `json:"offers"`
	BuyLimitUsage *BuyUsage `json:"buyLimitUsage,omitzero"`
	Extra         Extra     `json:",embed"`
}

// Offer is one occupied Grand Exchange slot.
type Offer struct {
	Slot int `json:"geSlot"`
	// State is BUYING, BOUGHT, SELLING, SOLD, CANCELLED_BUY or CANCELLED_SELL.
	State          string `json:"state"`
	Buying         bool   `json:"buying"`
	ItemID         int    `json:"itemId"`
	Item           string `json:"item,omitzero"`
	PricePerItem   int64  `json:"pricePerItem"`
	TotalQuantity  int64  `json:"totalQuantity"`
	QuantityFilled int64  `json:"quantityFilled"`
	CoinsExchanged int64  `json:"coinsExchanged"`
	Extra          Extra  `json:",embed"`
}

// Filled reports whether the offer is complete and awaits collection.
func (o Offer) Filled() bool { return o.State == "BOUGHT" || o.State == "SOLD" }

// BuyWindow is how long a buy limit lasts, from an item's first purchase.
const BuyWindow = 4 * time.Hour

// BuyUsage lists purchases that count against buy limits.
type BuyUsage struct {
	TrackingSince time.Time `json:"trackingSince,omitzero"`
	Items         []Bought  `json:"items"`
	Extra         Extra     `json:",embed"`
}

// Bought is a lower bound of what was bought of one item in its current window.
type Bought struct {
	ItemID                int       `json:"itemId"`
	Item                  string    `json:"item,omitzero"`
	BoughtInWindow        int64     `json:"boughtInWindow"`
	WindowStartedAt       time.Time `json:"windowStartedAt,omitzero"`
	WindowResetsAt        time.Time `json:"windowResetsAt,omitzero"`
	WindowResetsInSeconds int64     `json:"windowResetsInSeconds"`
	Extra                 Extra     `json:",embed"`
}
