package account

import "time"

// Alert asks for one event when an item's price passes a threshold. It belongs to an owner, and to no account.
type Alert struct {
	ID     string `json:"id"`
	ItemID int    `json:"itemId"`
	Item   string `json:"item"`
	// Exactly one of Below and Above is set.
	Below int64     `json:"below,omitzero"`
	Above int64     `json:"above,omitzero"`
	SetAt time.Time `json:"setAt"`
}

// Event returns the event of an alert that a price has set off. It is dated by the trade.
func (a Alert) Event(price int64, tradedAt time.Time) Event {
	return Event{Kind: PriceAlert, Subject: a.ID, At: tradedAt, ItemID: a.ItemID, Item: a.Item, Price: price, Below: a.Below, Above: a.Above}
}
