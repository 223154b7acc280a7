package link

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// carryOver is what the plugin still holds of the previous character after a hop to another game mode: the bank,
// purchases and opened log pages. It must not be stored under the new character.
type carryOver struct {
	until time.Time // It is when the player arrived, on the game's clock.

	once  sync.Once
	pages map[string]plugin.LogPage // These are the opened pages as first read after the arrival.
}

// remove returns a value without what was carried over, or nil if nothing is left.
func (c *carryOver) remove(part plugin.Part, value any) any {
	switch v := value.(type) {
	case plugin.Container:
		if part == plugin.PartBank && !v.CapturedAt.After(c.until) {
			return nil
		}
	case plugin.Exchange:
		if usage := v.BuyLimitUsage; usage != nil {
			usage.Items = slices.DeleteFunc(usage.Items, func(b plugin.Bought) bool { return !b.WindowStartedAt.After(c.until) })
		}
	case plugin.CollectionLog:
		c.removePages(v)
	}
	return value
}

// removePages blanks the log pages that are unchanged since the hop. It compares content, because pages have no
// times.
func (c *carryOver) removePages(log plugin.CollectionLog) {
	c.once.Do(func() { c.pages = openedPages(log) })
	for _, pages := range log.Catalog {
		for name, page := range pages {
			if reflect.DeepEqual(page, c.pages[name]) {
				pages[name] = page.Unopened()
			}
		}
	}
}

func openedPages(log plugin.CollectionLog) map[string]plugin.LogPage {
	opened := map[string]plugin.LogPage{}
	for _, pages := range log.Catalog {
		for name, page := range pages {
			if page.ViewedThisSession {
				opened[name] = page
			}
		}
	}
	return opened
}
