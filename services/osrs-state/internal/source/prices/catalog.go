package prices

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// Item is a row of the service's item list.
type Item struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Examine  string `json:"examine"`
	Members  bool   `json:"members"`
	Value    int64  `json:"value"`
	Icon     string `json:"icon"`
	Limit    int64  `json:"limit,omitempty"` // It is for four hours, and zero if unknown.
	HighAlch int64  `json:"highalch,omitempty"`
	LowAlch  int64  `json:"lowalch,omitempty"`
}

// Wiki returns the address of the item's wiki page.
func (i Item) Wiki() string {
	return "https://oldschool.runescape.wiki/w/Special:Lookup?type=item&id=" + strconv.Itoa(i.ID)
}

// A Catalog holds the items that trade on the Grand Exchange. The zero Catalog is empty.
type Catalog struct {
	byID  map[int]*Item
	index lookup.Index[*Item]
}

// Valid implements fetch.Entry.
func (i Item) Valid() bool { return i.Name != "" && i.ID >= 0 && i.Limit >= 0 }

func readCatalog(list []json.RawMessage, count *fetch.Entries) (*Catalog, error) {
	items := fetch.DecodeList[Item](count, list)
	if len(items) == 0 {
		return nil, errors.New("it lists no items")
	}
	c := &Catalog{byID: map[int]*Item{}}
	for _, item := range items {
		c.byID[item.ID] = &item
		c.index.Add(item.Name, &item)
	}
	return c, nil
}

// Item returns the item with that id, or nil.
func (c *Catalog) Item(id int) *Item { return c.byID[id] }

// KnownName returns the name of any item, whether noted, untradeable or listed, or "" if it is unknown.
func (c *Catalog) KnownName(id int) string {
	id = Unnoted(id)
	if item := c.byID[id]; item != nil {
		return item.Name
	}
	if item := untradeables()[id]; item != nil {
		return item.Name
	}
	return ""
}

// NameOf is like KnownName, but calls an unknown item "Item 123".
func (c *Catalog) NameOf(id int) string {
	if name := c.KnownName(id); name != "" {
		return name
	}
	return "Item " + strconv.Itoa(id)
}

// Find returns the items that an id, name or short form can mean. More than
// one means that the query is ambiguous.
func (c *Catalog) Find(query string) []*Item {
	if id, err := strconv.Atoi(strings.TrimSpace(query)); err == nil {
		if item := c.byID[id]; item != nil {
			return []*Item{item}
		}
		return nil
	}
	if found := c.index.Exact(query); len(found) > 0 {
		return found
	}
	found := c.index.Find(lookup.ExpandItem(query))
	if len(found) == 0 {
		found = c.index.Find(query)
	}
	if len(found) == 1 && meansUntradeable(query, found[0]) {
		return nil
	}
	return found
}

// meansUntradeable reports whether the only match merely mentions the item that
// was asked for, as "Ring of coins" and "Dragon defender ornament kit" do.
func meansUntradeable(query string, match *Item) bool {
	key := lookup.Key(query)
	askedForKit := strings.Contains(key, "orn") || strings.Contains(key, "kit")
	return key == "coin" || key == "coins" || (strings.HasSuffix(match.Name, " kit") && !askedForKit)
}

// Similar returns a few items whose names look like a misspelt query.
func (c *Catalog) Similar(query string) []*Item { return c.index.Similar(query) }
