package account

import (
	"cmp"
	"maps"
	"slices"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

type catalog = map[string]map[string]plugin.LogPage

// datedLog gives each opened page of the collection log a time on the hub's clock. The plugin does
// not date pages.
func datedLog(o Observation, log plugin.CollectionLog) plugin.CollectionLog {
	dated := catalog{}
	for tab, pages := range log.Catalog {
		dated[tab] = maps.Clone(pages)
		for name, page := range pages {
			if page.ViewedThisSession {
				page.ObservedAt = o.Stamp.At
			} else {
				page.ObservedAt = o.onHubClock(page.ObservedAt)
			}
			dated[tab][name] = page
		}
	}
	log.Catalog = dated
	return log
}

func fillLog(r *rows, older, log plugin.CollectionLog) plugin.CollectionLog {
	tabs := catalog{}
	maps.Copy(tabs, older.Catalog)
	maps.Copy(tabs, log.Catalog)
	for tab := range tabs {
		pages := joinMap(r, tab+"/", older.Catalog[tab], log.Catalog[tab])
		for name, page := range pages {
			pages[name] = withLogged(page, older.Catalog[tab][name], log.Catalog[tab][name])
		}
		tabs[tab] = pages
	}
	log.Catalog = tabs
	return log
}

// withLogged completes a page with what any version of it says was obtained.
// The game never takes an item out of the log, so no order is needed.
func withLogged(page plugin.LogPage, versions ...plugin.LogPage) plugin.LogPage {
	logged := map[int]plugin.LogItem{}
	for _, version := range versions {
		page.ObservedAt = times.Later(page.ObservedAt, version.ObservedAt)
		for _, item := range version.Items {
			if rank(item) > rank(logged[item.ID]) {
				logged[item.ID] = item
			}
		}
	}
	if len(logged) == 0 {
		return page
	}

	page.Items = slices.Clone(page.Items)
	obtained := 0
	for i, item := range page.Items {
		best := logged[item.ID]
		page.Items[i].Obtained, page.Items[i].Qty = best.Obtained, best.Qty
		if rank(best) > missing {
			obtained++
		}
	}
	page.ObtainedInViewedPage = &obtained
	return page
}

const (
	unseen = iota
	missing
)

// rank orders what is known of an item: unseen, missing, then obtained by quantity.
func rank(item plugin.LogItem) int64 {
	switch {
	case item.Obtained == nil:
		return unseen
	case !*item.Obtained:
		return missing
	default:
		return missing + cmp.Or(max(item.Qty, 0), 1)
	}
}
