// Package prices reads Grand Exchange prices from the OSRS Wiki's real-time
// price service, and values items with them.
package prices

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// DefaultURL is the public service.
const DefaultURL = "https://prices.runescape.wiki/api/v2/osrs"

// Credit goes with every result that uses these prices.
const Credit = "Prices: OSRS Wiki (prices.runescape.wiki), CC BY-NC-SA 3.0"

// maxBulkBytes caps the reply of a bulk route, at about ten times the size of the item list.
const maxBulkBytes = 8 << 20

// A Client reads prices through the bulk routes, so that asking about a
// thousand items costs the service no more than asking about one.
type Client struct {
	source *fetch.Source
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source} }

// Latest is an item's last two trades. A side that never traded is nil.
type Latest struct {
	High     *int64 `json:"high"` // It is what an instant buyer paid.
	HighTime *int64 `json:"highTime"`
	Low      *int64 `json:"low"` // It is what an instant seller got.
	LowTime  *int64 `json:"lowTime"`
}

// Valid implements fetch.Entry.
func (l Latest) Valid() bool {
	high, low, _ := l.Sides()
	return high >= 0 && low >= 0
}

// Cap is the most coins that fit in one stack. For a long time it was also the highest price that
// an offer could name, so an item that trades at exactly this is worth more.
const Cap = math.MaxInt32

// AtCap reports whether either of the last trades was at Cap.
func (l Latest) AtCap() bool {
	high, low, _ := l.Sides()
	return high == Cap || low == Cap
}

// Sides returns both prices, a missing one borrowed from the other.
func (l Latest) Sides() (high, low int64, ok bool) { return sides(l.High, l.Low) }

// sides returns both values. One that is nil takes the value of the other, and ok is false if both are nil.
func sides[T any](high, low *T) (h, l T, ok bool) {
	if high == nil && low == nil {
		return h, l, false
	}
	return *cmp.Or(high, low), *cmp.Or(low, high), true
}

// LastTrade returns when the item last changed hands.
func (l Latest) LastTrade() time.Time {
	high, low, _ := sides(l.HighTime, l.LowTime)
	return time.Unix(max(high, low), 0).UTC()
}

// Average sums up an item's trades in one interval.
type Average struct {
	AvgHighPrice    *float64 `json:"avgHighPrice"`
	HighPriceVolume int64    `json:"highPriceVolume"`
	AvgLowPrice     *float64 `json:"avgLowPrice"`
	LowPriceVolume  int64    `json:"lowPriceVolume"`
}

// Valid implements fetch.Entry.
func (a Average) Valid() bool {
	high, low, _ := sides(a.AvgHighPrice, a.AvgLowPrice)
	return high >= 0 && low >= 0 && a.HighPriceVolume >= 0 && a.LowPriceVolume >= 0
}

// AtCap reports whether either side averaged exactly Cap.
func (a Average) AtCap() bool {
	high, low, _ := sides(a.AvgHighPrice, a.AvgLowPrice)
	return high == Cap || low == Cap
}

// An Interval is a period over which the service averages.
type Interval string

// The intervals.
const (
	FiveMinutes Interval = "5m"
	Hour        Interval = "1h"
)

var (
	catalogRequest = fetch.Request[*Catalog]{
		Path: "/mapping", MaxAge: 12 * time.Hour, MaxBytes: maxBulkBytes,
		Keep: "items.cache", Decode: fetch.JSON(readCatalog),
	}
	latestRequest = fetch.Request[map[int]Latest]{
		Path: "/latest", MaxAge: 90 * time.Second, MaxBytes: maxBulkBytes,
		Keep: "prices.cache", Decode: fetch.JSON(readByID[Latest]),
	}
)

// Catalog returns the tradeable items.
func (c *Client) Catalog(ctx context.Context) (*Catalog, fetch.Freshness, error) {
	return fetch.Get(ctx, c.source, catalogRequest)
}

// namesTimeout is how long an answer waits for the first copy of the item list.
const namesTimeout = 5 * time.Second

// Names returns a catalog for naming items. Names do not change, so any copy will do, however old. If there is none
// and none can be fetched, the catalog is empty, and names only the untradeable items.
func (c *Client) Names(ctx context.Context) *Catalog {
	catalog, _, ok := fetch.Cached(c.source, catalogRequest)
	if !ok {
		ctx, cancel := context.WithTimeout(ctx, namesTimeout)
		defer cancel()
		catalog, _, _ = c.Catalog(ctx) // A failure leaves it nil.
	}
	return cmp.Or(catalog, &Catalog{})
}

// Latest returns the last trades by item id. Do not modify the map.
func (c *Client) Latest(ctx context.Context) (map[int]Latest, fetch.Freshness, error) {
	return fetch.Get(ctx, c.source, latestRequest)
}

// Averages returns the last interval's trades by item id. Items that did not
// trade are absent. Do not modify the map.
func (c *Client) Averages(ctx context.Context, interval Interval) (map[int]Average, fetch.Freshness, error) {
	return fetch.Get(ctx, c.source, fetch.Request[map[int]Average]{
		Path: "/" + string(interval), MaxAge: 5 * time.Minute, MaxBytes: maxBulkBytes,
		Decode: fetch.JSON(readByID[Average]),
	})
}

type byIDReply struct {
	Data map[string]json.RawMessage `json:"data"`
}

// readByID reads a reply that maps item ids to entries. It refuses an empty one, which would make every
// bank worthless.
func readByID[T fetch.Entry](reply byIDReply, count *fetch.Entries) (map[int]T, error) {
	if len(reply.Data) == 0 {
		return nil, errors.New("it lists no prices")
	}
	byID := make(map[int]T, len(reply.Data))
	for key, raw := range reply.Data {
		if id, err := strconv.Atoi(key); err != nil {
			count.Skipped++
		} else if entry, ok := fetch.DecodeEntry[T](count, raw); ok {
			byID[id] = entry
		}
	}
	return byID, nil
}
