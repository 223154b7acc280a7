package osrsweb

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Item is an item and its last trades. Zero means that the service has none.
type Item struct {
	ID int
	// Name is empty for an id that has prices but is not in the item list.
	Name      string
	Members   bool
	Limit     int64
	HighAlch  int64
	High, Low int64
	// TradedAt is in Unix seconds. Zero means a minute ago.
	TradedAt int64
}

type mappingRow struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Examine  string `json:"examine"`
	Members  bool   `json:"members"`
	Value    int64  `json:"value"`
	Icon     string `json:"icon"`
	Limit    int64  `json:"limit,omitempty"`
	HighAlch int64  `json:"highalch,omitempty"`
	LowAlch  int64  `json:"lowalch,omitempty"`
}

type latestRow struct {
	High     *int64 `json:"high"`
	HighTime *int64 `json:"highTime"`
	Low      *int64 `json:"low"`
	LowTime  *int64 `json:"lowTime"`
}

type averageRow struct {
	Timestamp       int64    `json:"timestamp,omitempty"`
	AvgHighPrice    *float64 `json:"avgHighPrice"`
	HighPriceVolume int64    `json:"highPriceVolume"`
	AvgLowPrice     *float64 `json:"avgLowPrice"`
	LowPriceVolume  int64    `json:"lowPriceVolume"`
}

type byID[T any] struct {
	Timestamp int64     `json:"timestamp,omitempty"`
	Data      map[int]T `json:"data"`
}

type series struct {
	ItemID         int          `json:"itemId"`
	StartTimestamp int64        `json:"startTimestamp"`
	EndTimestamp   int64        `json:"endTimestamp"`
	Timestep       int64        `json:"timestep"`
	Data           []averageRow `json:"data"`
}

const day = 24 * time.Hour

var lookbacks = map[string]struct{ span, step time.Duration }{
	"6h":  {6 * time.Hour, 5 * time.Minute},
	"24h": {day, 5 * time.Minute},
	"7d":  {7 * day, time.Hour},
	"30d": {30 * day, 6 * time.Hour},
	"6m":  {182 * day, day},
	"1y":  {365 * day, day},
}

func (s *Server) servePrices(w http.ResponseWriter, r *http.Request) {
	switch route, _ := strings.CutPrefix(r.URL.Path, pricesPath+"/"); route {
	case "mapping":
		reply(w, http.StatusOK, s.mapping())
	case "latest":
		reply(w, http.StatusOK, s.latest(r.URL.Query().Get("id")))
	case "5m":
		reply(w, http.StatusOK, s.averages(5*time.Minute))
	case "1h":
		reply(w, http.StatusOK, s.averages(time.Hour))
	case "timeseries":
		s.serveSeries(w, r)
	default:
		page(w, http.StatusNotFound)
	}
}

func (s *Server) mapping() []mappingRow {
	rows := []mappingRow{}
	for _, item := range s.items {
		if item.Name != "" {
			rows = append(rows, mappingRow{
				ID: item.ID, Name: item.Name, Examine: "A simulated item.", Members: item.Members, Icon: item.Name + ".png",
				Value: item.HighAlch * 5 / 3, Limit: item.Limit, HighAlch: item.HighAlch, LowAlch: item.HighAlch * 2 / 3,
			})
		}
	}
	return rows
}

func (s *Server) latest(onlyID string) byID[latestRow] {
	rows := byID[latestRow]{Data: map[int]latestRow{}}
	for _, item := range s.items {
		if !item.traded() || (onlyID != "" && onlyID != strconv.Itoa(item.ID)) {
			continue
		}
		at := cmp.Or(item.TradedAt, s.now().Add(-time.Minute).Unix())
		var row latestRow
		if item.High != 0 {
			row.High, row.HighTime = &item.High, &at
		}
		if item.Low != 0 {
			row.Low, row.LowTime = &item.Low, &at
		}
		rows.Data[item.ID] = row
	}
	return rows
}

func (i Item) traded() bool { return i.High != 0 || i.Low != 0 }

func (s *Server) averages(step time.Duration) byID[averageRow] {
	rows := byID[averageRow]{Timestamp: s.now().Truncate(step).Add(-step).Unix(), Data: map[int]averageRow{}}
	for _, item := range s.items {
		if item.traded() {
			rows.Data[item.ID] = item.average(0, step)
		}
	}
	return rows
}

func (s *Server) serveSeries(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.URL.Query().Get("id"))
	lookback, ok := lookbacks[r.URL.Query().Get("lookback")]
	if err != nil || !ok {
		page(w, http.StatusBadRequest)
		return
	}
	end := s.now().Truncate(lookback.step)
	body := series{id, end.Add(-lookback.span).Unix(), end.Unix(), int64(lookback.step.Seconds()), []averageRow{}}
	i := slices.IndexFunc(s.items, func(item Item) bool { return item.ID == id && item.traded() })
	for ago := int(lookback.span / lookback.step); i >= 0 && ago > 0; ago-- {
		row := s.items[i].average(ago-1, lookback.step)
		row.Timestamp = end.Add(-time.Duration(ago) * lookback.step).Unix()
		body.Data = append(body.Data, row)
	}
	reply(w, http.StatusOK, body)
}

// average makes up the average prices and volumes of the step that lies ago steps back. Prices
// follow sine waves that end at the latest prices. Every seventeenth step has no sales at the low
// price.
func (i Item) average(ago int, step time.Duration) averageRow {
	x := float64(ago)
	level := 1 + 0.04*math.Sin(x/23) + 0.012*math.Sin(x/3.7) + 0.004*math.Sin(x*1.9)
	volume := int64(step.Minutes() * (3 + math.Sin(x/1.3) + math.Sin(x/11)))
	var row averageRow
	if i.High != 0 {
		row.AvgHighPrice, row.HighPriceVolume = new(math.Round(float64(i.High)*level*100)/100), volume
	}
	if i.Low != 0 && ago%17 != 16 {
		row.AvgLowPrice, row.LowPriceVolume = new(math.Round(float64(i.Low)*level*100)/100), volume/2
	}
	return row
}
