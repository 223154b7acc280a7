package osrs

import (
	"regexp"
	"slices"
	"strconv"
	"time"
)

var trailingCharges = regexp.MustCompile(`\((\d+)\)$`)

func (i Item) object() object {
	o := object{"id": i.ID, "qty": i.Qty}
	if i.Name != "" {
		o["name"] = i.Name
	}
	if match := trailingCharges.FindStringSubmatch(i.Name); match != nil {
		o["charges"], _ = strconv.Atoi(match[1])
	}
	if i.Qty == 0 {
		o["placeholder"] = true
	}
	return o
}

func (g *game) inventory() object { return g.container("inventory", g.values().Inventory) }
func (g *game) equipment() object { return g.container("equipment", g.values().Equipment) }

func (g *game) container(name string, items []Item) object {
	o := g.captured(object{"container": name, "available": items != nil})
	if items == nil {
		return o
	}
	list := []object{}
	for _, item := range items {
		entry := item.object()
		if item.Slot != "" {
			entry["slot"] = item.Slot
		}
		list = append(list, entry)
	}
	o["items"] = list
	return o
}

func (g *game) bankSnapshot() object {
	if g.bankAt.IsZero() {
		return object{"container": "bank", "available": false, "note": "The bank has not been opened since login."}
	}
	items, placeholders := []object{}, 0
	for slot, item := range g.bank {
		entry := item.object()
		entry["bankSlot"] = slot
		items = append(items, entry)
		if item.Qty == 0 {
			placeholders++
		}
	}
	var tabs []object
	start := 0
	for i, count := range g.bankTabs {
		tabs = append(tabs, object{"tab": i + 1, "start": start, "count": count})
		start += count
	}
	tabs = append(tabs, object{"tab": 0, "start": start, "count": max(0, len(items)-start), "main": true})
	return object{
		"container": "bank", "available": true, "capturedAt": stamp(g.bankAt.Truncate(time.Millisecond)),
		"capturedAtMs": g.bankAt.UnixMilli(), "ageSeconds": g.now().Sub(g.bankAt) / time.Second,
		"uniqueItems": len(items), "placeholderCount": placeholders, "items": items, "tabs": tabs,
		"currentTab": 0, "leavePlaceholders": true,
	}
}

func (g *game) bankTab(slot int) int {
	for i, count := range g.bankTabs {
		if slot -= count; slot < 0 {
			return i + 1
		}
	}
	return 0
}

func (g *game) findItem(a arguments) object {
	if len(a.Containers) == 0 {
		a.Containers = []string{"bank", "inventory", "equipment"}
	}
	contents := map[string][]Item{"bank": g.bank, "inventory": g.values().Inventory, "equipment": g.values().Equipment}
	id, notID := strconv.Atoi(a.Query)
	matches := []object{}
	for _, container := range a.Containers {
		for slot, item := range contents[container] {
			if a.Query == "" || notID == nil && item.ID != id || notID != nil && !contains(item.Name, a.Query) {
				continue
			}
			match := item.object()
			match["container"] = container
			switch container {
			case "bank":
				match["bankSlot"], match["tab"] = slot, g.bankTab(slot)
			case "inventory":
				match["inventorySlot"] = slot
			default:
				match["equipmentSlot"] = item.Slot
			}
			matches = append(matches, match)
		}
	}
	o := g.captured(object{"query": a.Query, "containersSearched": a.Containers, "matches": matches, "totalMatches": len(matches)})
	if slices.Contains(a.Containers, "bank") {
		o["bankAvailable"] = !g.bankAt.IsZero()
	}
	return o
}

const buyWindow = 4 * time.Hour

func (g *game) grandExchange() object {
	offers := []object{}
	for _, offer := range g.values().Offers {
		offers = append(offers, object{
			"geSlot": offer.Slot, "state": offer.State, "itemId": offer.Item.ID, "item": offer.Item.Name,
			"buying":       slices.Contains([]string{"BUYING", "BOUGHT", "CANCELLED_BUY"}, offer.State),
			"pricePerItem": offer.Price, "totalQuantity": offer.Item.Qty,
			"quantityFilled": offer.Completed, "coinsExchanged": offer.Completed * offer.Price,
		})
	}

	// The plugin counts purchases in a sliding window of four hours, unlike the game.
	items, byID := []object{}, map[int]object{}
	for _, p := range g.purchases {
		resets := p.at.Add(buyWindow).Truncate(time.Millisecond)
		if !resets.After(g.now()) {
			continue
		}
		if byID[p.item.ID] == nil {
			byID[p.item.ID] = object{
				"itemId": p.item.ID, "item": p.item.Name, "boughtInWindow": int64(0), "windowStartedAt": stamp(resets.Add(-buyWindow)),
				"windowResetsAt": stamp(resets), "windowResetsInSeconds": resets.Sub(g.now()) / time.Second,
			}
			items = append(items, byID[p.item.ID])
		}
		byID[p.item.ID]["boughtInWindow"] = byID[p.item.ID]["boughtInWindow"].(int64) + p.item.Qty
	}
	usage := object{"windowSeconds": buyWindow / time.Second, "trackingSince": stamp(g.trackingSince), "isFloor": true, "items": items}
	return g.captured(object{"offers": offers, "activeOffers": len(offers), "buyLimitUsage": usage})
}
