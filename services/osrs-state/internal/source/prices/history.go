package prices

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// historyLifetimes gives how long the series of each lookback is cached. Coarser series change less
// often.
var historyLifetimes = map[string]time.Duration{
	"24h": 5 * time.Minute,
	"7d":  30 * time.Minute,
	"30d": 2 * time.Hour,
	"1y":  6 * time.Hour,
}

// History is an item's trades over time.
type History struct {
	Step   time.Duration
	Points []Point // They are oldest first.
}

// A Point sums up the trades of one step.
type Point struct {
	At time.Time `json:"at"`
	Average
}

// Mid returns the price halfway between the sides that traded.
func (p Point) Mid() (price float64, traded bool) {
	high, low, traded := sides(p.AvgHighPrice, p.AvgLowPrice)
	return (high + low) / 2, traded
}

// Volume returns how many items changed hands.
func (p Point) Volume() int64 { return p.HighPriceVolume + p.LowPriceVolume }

// History returns an item's trades over "24h", "7d", "30d" or "1y".
func (c *Client) History(ctx context.Context, id int, lookback string) (History, fetch.Freshness, error) {
	lifetime, ok := historyLifetimes[lookback]
	if !ok {
		return History{}, fetch.Freshness{}, fmt.Errorf("lookback %q is not one of 24h, 7d, 30d and 1y", lookback)
	}
	return fetch.Get(ctx, c.source, fetch.Request[History]{
		Path:   "/timeseries",
		Query:  url.Values{"id": {strconv.Itoa(id)}, "lookback": {lookback}},
		MaxAge: lifetime, MaxBytes: 512 << 10, Decode: fetch.JSON(readHistory),
	})
}

// seriesEntry is a Point as the service sends it.
type seriesEntry struct {
	Timestamp *uint32 `json:"timestamp"`
	Average
}

// Valid implements fetch.Entry.
func (e seriesEntry) Valid() bool { return e.Timestamp != nil && e.Average.Valid() }

type seriesReply struct {
	Timestep int32             `json:"timestep"`
	Data     []json.RawMessage `json:"data"`
}

func readHistory(reply seriesReply, count *fetch.Entries) (History, error) {
	if reply.Data == nil {
		return History{}, errors.New("it holds no series")
	}
	h := History{Step: time.Duration(reply.Timestep) * time.Second, Points: []Point{}}
	for _, row := range fetch.DecodeList[seriesEntry](count, reply.Data) {
		h.Points = append(h.Points, Point{time.Unix(int64(*row.Timestamp), 0).UTC(), row.Average})
	}
	slices.SortFunc(h.Points, func(a, b Point) int { return a.At.Compare(b.At) })
	if h.Step <= 0 {
		h.Step = shortestGap(h.Points)
	}
	return h, nil
}

// shortestGap returns the least time between two points. It stands in for the step, which version 1 of the service
// omits.
func shortestGap(points []Point) time.Duration {
	shortest := 24 * time.Hour
	for i := 1; i < len(points); i++ {
		shortest = min(shortest, cmp.Or(points[i].At.Sub(points[i-1].At), shortest))
	}
	return shortest
}

// Summary describes a whole series by its mid prices.
type Summary struct {
	Points             int       `json:"points"`
	StepMinutes        int       `json:"stepMinutes"`
	From               time.Time `json:"from"`
	To                 time.Time `json:"to"`
	FirstPrice         float64   `json:"firstPrice"`
	LastPrice          float64   `json:"lastPrice"`
	MinPrice           float64   `json:"minPrice"`
	MaxPrice           float64   `json:"maxPrice"`
	ChangePercent      float64   `json:"changePercent"`
	TotalVolume        int64     `json:"totalVolume"`
	AverageDailyVolume int64     `json:"averageDailyVolume"`
}

// Summary summarises the history, or returns nil if nothing traded.
func (h History) Summary() *Summary {
	var mids []float64
	var volume int64
	for _, point := range h.Points {
		volume += point.Volume()
		if mid, traded := point.Mid(); traded {
			mids = append(mids, decimal.Round(mid, 2))
		}
	}
	if len(mids) == 0 {
		return nil
	}
	s := &Summary{
		Points: len(h.Points), StepMinutes: int(h.Step.Minutes()),
		From: h.Points[0].At, To: h.Points[len(h.Points)-1].At,
		FirstPrice: mids[0], LastPrice: mids[len(mids)-1],
		MinPrice: slices.Min(mids), MaxPrice: slices.Max(mids),
		TotalVolume: volume,
	}
	if s.FirstPrice > 0 {
		s.ChangePercent = decimal.Round((s.LastPrice-s.FirstPrice)/s.FirstPrice*100, 2)
	}
	// Steps without trades may be absent, so count time rather than points.
	days := (s.To.Sub(s.From) + h.Step).Hours() / 24
	s.AverageDailyVolume = int64(math.Round(float64(volume) / days))
	return s
}
