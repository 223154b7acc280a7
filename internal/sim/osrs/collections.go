package osrs

import (
	"fmt"
	"strings"
)

func contains(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// withFilter adds the filter object, from the arguments that were given.
func withFilter(o object, texts map[string]string, flagName string, flag *bool) object {
	filter := object{}
	for name, text := range texts {
		if text != "" {
			filter[name] = text
		}
	}
	if flag != nil {
		filter[flagName] = *flag
	}
	if len(filter) > 0 {
		o["filter"] = filter
	}
	return o
}

func (g *game) combatAchievements(a arguments) object { return g.combat(a, true) }
func (g *game) combatSummary() object                 { return g.combat(arguments{}, false) }

func (g *game) combat(a arguments, withTasks bool) object {
	tasksDone := g.values().TasksDone
	tiers, total, totalDone, id := []object{}, 0, 0, 0
	for _, tier := range combatTiers {
		tasks, done := []object{}, 0
		for range tier.tasks {
			completed := tasksDone[id]
			if withTasks && (a.Completed == nil || *a.Completed == completed) {
				if name := fmt.Sprintf("Demanding combat feat number %d", id); contains(name, a.Search) {
					tasks = append(tasks, object{"id": id, "name": name, "completed": completed})
				}
			}
			if completed {
				done++
			}
			id++
		}
		if a.Tier != "" && a.Tier != tier.name {
			continue
		}
		o := object{"tier": tier.name, "tierCompleted": done == tier.tasks, "tasksCompleted": done, "taskCount": tier.tasks}
		if withTasks {
			o["tasks"] = tasks
		}
		if withTasks && len(tasks) != tier.tasks {
			o["tasksReturned"] = len(tasks)
		}
		tiers, total, totalDone = append(tiers, o), total+tier.tasks, totalDone+done
	}
	o := g.captured(object{"tiers": tiers, "totalTasks": total, "totalCompleted": totalDone})
	return withFilter(o, map[string]string{"tier": a.Tier, "search": a.Search}, "completed", a.Completed)
}

func (g *game) logSummary() object {
	pages, total := object{}, 0
	for _, page := range logPages[:g.values().LogPages] {
		total += len(page.items)
		if logged, ok := g.viewed[page.name]; ok {
			pages[page.name] = object{"obtained": page.obtained(logged), "items": len(page.items)}
		}
	}
	capture := object{"pagesCapturedThisSession": len(pages), "pages": pages}
	return object{"uniqueObtained": len(g.values().Logged), "uniqueTotal": total, "capture": capture}
}

func (p logPage) obtained(logged map[int]int) (count int) {
	for _, item := range p.items {
		if logged[item.ID] > 0 {
			count++
		}
	}
	return count
}

func (g *game) collectionLog(a arguments) object {
	catalog := map[string]object{}
	for _, page := range logPages[:g.values().LogPages] {
		logged, viewed := g.viewed[page.name]
		items := []object{}
		for _, item := range page.items {
			qty := logged[item.ID]
			if !contains(item.Name, a.Search) || a.Obtained != nil && (!viewed || *a.Obtained != (qty > 0)) {
				continue
			}
			o := object{"id": item.ID, "name": item.Name}
			if viewed {
				o["obtained"] = qty > 0
			}
			if qty > 0 {
				o["qty"] = qty
			}
			items = append(items, o)
		}
		if len(items) == 0 || !contains(page.name, a.Page) {
			continue
		}
		o := object{"itemCount": len(page.items), "items": items}
		if len(items) != len(page.items) {
			o["itemsReturned"] = len(items)
		}
		if viewed {
			o["viewedThisSession"], o["obtainedInViewedPage"] = true, page.obtained(logged)
		}
		if catalog[page.tab] == nil {
			catalog[page.tab] = object{}
		}
		catalog[page.tab][page.name] = o
	}
	o := g.captured(g.logSummary())
	o["catalog"] = catalog
	return withFilter(o, map[string]string{"page": a.Page, "search": a.Search}, "obtained", a.Obtained)
}
