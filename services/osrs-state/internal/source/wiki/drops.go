package wiki

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"math"
	"strconv"
	"strings"
)

// A Drop is one line of a drop table. It is decoded from the wiki's JSON, which lacks Item and Version.
type Drop struct {
	Item    string
	From    string `json:"Dropped from"` // It is the page of a monster, a chest or the like.
	Version string // It is the monster's version, or empty if the line holds for all.
	Kind    string `json:"Drop type"` // Examples are "combat", "reward" and "thieving".

	// Rarity is for one roll, as the wiki writes it: "1/512", "Always" or a word such as "Rare".
	Rarity string
	// AltRarity holds under a condition that the table does not name, such as wearing a ring of wealth.
	AltRarity   string `json:"Alt Rarity"`
	Approximate bool   `json:"Approx"`
	Rolls       int

	Quantity string  `json:"Drop Quantity"` // Examples are "100–299" and "35 (noted)".
	Low      float64 `json:"Quantity Low"`
	High     float64 `json:"Quantity High"`
}

// Chance returns the chance of the drop in one roll, or false if the wiki gives only a word.
func (d Drop) Chance() (chance float64, known bool) {
	if strings.EqualFold(d.Rarity, "Always") {
		return 1, true
	}
	above, below, _ := strings.Cut(d.Rarity, "/")
	numerator, isNumber := parseNumber(above)
	denominator, _ := parseNumber(below)
	if !isNumber || denominator == 0 || numerator > denominator {
		return 0, false
	}
	return numerator / denominator, true
}

// parseNumber reads a figure such as "1,593.6". It refuses a negative or absurd one.
func parseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), ",", ""), 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > math.MaxInt32 {
		return 0, false
	}
	return n, true
}

type dropRow struct {
	Page string `json:"page_name"`
	Item string `json:"item_name"`
	JSON string `json:"drop_json"`
}

var dropsTable = table[dropRow, Drop]{"dropsline", "'page_name','item_name','drop_json'", func(row dropRow) (Drop, bool) {
	var drop Drop
	err := json.Unmarshal([]byte(row.JSON), &drop)
	from, version, _ := strings.Cut(drop.From, "#")
	drop.Item, drop.From, drop.Version, drop.Rolls = html.UnescapeString(row.Item), cmp.Or(row.Page, from), version, max(drop.Rolls, 1)
	return drop, err == nil && row.Item != "" && min(drop.Low, drop.High) >= 0 && max(drop.Low, drop.High) <= math.MaxInt32 && drop.Rolls <= 1000
}}

// DropsFrom returns the drop table on a page, for every version of its monster. It follows no redirect.
func (c *Client) DropsFrom(ctx context.Context, page string) (Rows[Drop], error) {
	return dropsTable.where(ctx, c, "page_name", page)
}

// DropsOf returns every line that drops an item, which must be spelt as the wiki spells it.
func (c *Client) DropsOf(ctx context.Context, item string) (Rows[Drop], error) {
	return dropsTable.where(ctx, c, "item_name", item)
}

// ChancePerKill returns the chance that one kill gives any of the lines, or false if one of them has no rate. Lines
// with the same number of rolls are taken to be in one table, where they exclude each other.
func ChancePerKill(lines []Drop) (chance float64, known bool) {
	byRolls := map[int]float64{}
	for _, line := range lines {
		perRoll, known := line.Chance()
		if !known {
			return 0, false
		}
		byRolls[line.Rolls] = min(byRolls[line.Rolls]+perRoll, 1)
	}
	none := 1.0
	for rolls, perRoll := range byRolls {
		none *= math.Pow(1-perRoll, float64(rolls))
	}
	return 1 - none, true
}
