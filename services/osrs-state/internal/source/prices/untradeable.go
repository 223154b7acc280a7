package prices

import (
	_ "embed"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// Untradeable is an item of the game that the Grand Exchange does not list.
type Untradeable struct {
	ID int
	// Name is empty for a copy of a tradeable item, such as a minigame's.
	Name string
	// Parts are what it is made from, or can be turned into, and what it is valued by:
	// the uncharged scythe for a charged one, or an amulet and its ornament kit.
	Parts []Part
}

// Part is some of a tradeable item, or some coins.
type Part struct {
	ID  int
	Qty int64
}

//go:embed untradeable.csv
var untradeableCSV string

// untradeables returns the built-in table by id. It is read at first use.
var untradeables = sync.OnceValue(func() map[int]*Untradeable {
	table, err := readUntradeables(untradeableCSV)
	if err != nil {
		panic(fmt.Errorf("untradeable.csv: %w", err))
	}
	return table
})

// untradeablesByName has the lowest id of each name. Later ids are forms of the same item.
var untradeablesByName = sync.OnceValue(func() *lookup.Index[*Untradeable] {
	table, index, seen := untradeables(), &lookup.Index[*Untradeable]{}, map[string]bool{"": true}
	for _, id := range slices.Sorted(maps.Keys(table)) {
		if key := lookup.Key(table[id].Name); !seen[key] {
			seen[key] = true
			index.Add(table[id].Name, table[id])
		}
	}
	return index
})

func readUntradeables(text string) (map[int]*Untradeable, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comment, reader.FieldsPerRecord = '#', 3
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	table := make(map[int]*Untradeable, len(rows))
	for _, row := range rows {
		item := &Untradeable{Name: row[1]}
		if item.ID, err = strconv.Atoi(row[0]); err != nil {
			return nil, err
		}
		for field := range strings.FieldsSeq(row[2]) {
			part := Part{Qty: 1}
			if n, err := fmt.Sscanf(field, "%d*%d", &part.ID, &part.Qty); n == 0 {
				return nil, err
			}
			item.Parts = append(item.Parts, part)
		}
		table[item.ID] = item
	}
	return table, nil
}

// FindUntradeable returns the unlisted item that an id or a whole name means. For
// a part of a name, it returns those that fit only if no listed item does.
func (c *Catalog) FindUntradeable(query string) []*Untradeable {
	if id, err := strconv.Atoi(strings.TrimSpace(query)); err == nil {
		if item := untradeables()[id]; item != nil && c.byID[id] == nil {
			return []*Untradeable{item}
		}
		return nil
	}
	long := lookup.ExpandItem(query)
	singular := strings.TrimSuffix(long, "s")
	if slices.ContainsFunc([]string{query, long, singular}, func(name string) bool { return len(c.index.Exact(name)) > 0 }) {
		return nil
	}
	for _, name := range []string{long, singular} {
		if found := untradeablesByName().Exact(name); len(found) > 0 {
			return found
		}
	}
	if len(c.Find(query)) > 0 {
		return nil
	}
	return untradeablesByName().Find(long)
}

// PricedPart is a Part with its name and, if it has traded, its price for one.
type PricedPart struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Qty      int64  `json:"qty"`
	UnitHigh *int64 `json:"unitHigh,omitempty"`
	UnitLow  *int64 `json:"unitLow,omitempty"`
}

// PriceParts names and prices parts. It also returns the worth of those that have a price.
func (c *Catalog) PriceParts(parts []Part, latest map[int]Latest) (priced []PricedPart, totalHigh, totalLow int64) {
	for _, part := range parts {
		p := PricedPart{ID: part.ID, Name: c.NameOf(part.ID), Qty: part.Qty}
		high, low, ok := latest[part.ID].Sides()
		if worth, isCash := FaceValue(part.ID); isCash {
			high, low, ok = worth, worth, true
		}
		if ok {
			p.UnitHigh, p.UnitLow = &high, &low
			totalHigh, totalLow = addProduct(totalHigh, high, part.Qty), addProduct(totalLow, low, part.Qty)
		}
		priced = append(priced, p)
	}
	return priced, totalHigh, totalLow
}
