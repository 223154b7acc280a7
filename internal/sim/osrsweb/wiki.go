package osrsweb

import (
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// SetPage adds or replaces a wiki page. A redirect's text is "#REDIRECT [[Target]]".
func (s *Server) SetPage(title, wikitext string) { s.change(func() { s.pages[title] = wikitext }) }

func (s *Server) serveWiki(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch action := query.Get("action"); {
	case query.Get("format") != "json":
		page(w, http.StatusOK)
	case action == "bucket":
		s.serveBucket(w, r)
	case action == "parse" && query.Get("prop") == "wikitext":
		reply(w, http.StatusOK, s.parse(query))
	case action == "query" && query.Get("list") == "search":
		reply(w, http.StatusOK, s.search(query))
	default:
		reply(w, http.StatusOK, wikiError("badvalue", "Unrecognized value for a parameter."))
	}
}

func wikiError(code, info string) object { return object{"error": object{"code": code, "info": info}} }

// parse returns a page's text. As in MediaWiki, only the case of a title's first letter does not matter.
func (s *Server) parse(query url.Values) object {
	title := strings.TrimSpace(strings.ReplaceAll(query.Get("page"), "_", " "))
	if title == "" || strings.ContainsAny(title, "<>[]{}|") {
		return wikiError("invalidtitle", "Bad title.")
	}
	title = strings.ToUpper(title[:1]) + title[1:]
	if target, isRedirect := strings.CutPrefix(s.pages[title], "#REDIRECT [["); isRedirect && query.Has("redirects") {
		title = strings.TrimSuffix(target, "]]")
	}
	text, found := s.pages[title]
	switch {
	case !found:
		return wikiError("missingtitle", "The page you specified doesn't exist.")
	case query.Get("formatversion") != "2":
		return object{"parse": object{"title": title, "wikitext": object{"*": text}}}
	}
	return object{"parse": object{"title": title, "wikitext": text}}
}

// search finds the pages that have every word. A snippet is HTML.
func (s *Server) search(query url.Values) object {
	words := strings.Fields(strings.ToLower(query.Get("srsearch")))
	if len(words) == 0 {
		return wikiError("missingparam", `The "srsearch" parameter must be set.`)
	}
	hits := []object{}
	for _, title := range slices.Sorted(maps.Keys(s.pages)) {
		text := strings.ToLower(title + " " + s.pages[title])
		if !strings.Contains(text, "#redirect") && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			snippet := html.EscapeString(title) + ` mentions <span class="searchmatch">` + html.EscapeString(words[0]) + "</span>"
			hits = append(hits, object{"title": title, "pageid": len(hits) + 1, "snippet": snippet, "wordcount": len(strings.Fields(text))})
		}
	}
	limit, err := strconv.Atoi(query.Get("srlimit"))
	if err != nil {
		limit = 10
	}
	return object{"query": object{"search": hits[:min(limit, len(hits))]}}
}

// samplePages has the wiki's markup, with made-up text.
func samplePages() map[string]string {
	return map[string]string{
		"Vorkath": `{{External|rs=Vorkath}}
{{Infobox Monster
|name = Vorkath
|image = [[File:Vorkath.png|300px]]
|hitpoints = 750
}}
'''Vorkath''' is an undead [[Dragon (race)|dragon]] in this simulated wiki.<ref>{{CiteNews|title=Made up}}</ref>

==Strategy==
Bring a {{plink|Salve amulet(ei)}} and {{SCP|Prayer|70}}.

===Acid phase===
Walk, and do not run.

==Drops==
{{DropsLine|name=Superior dragon bones|quantity=2|rarity=Always}}
[[Category:Bosses]]`,
		"Vorky":         "#REDIRECT [[Vorkath]]",
		"Zulrah":        "'''Zulrah''' is a serpent in this simulated wiki.",
		"Abyssal whip":  "The '''abyssal whip''' is dropped by [[abyssal demon]]s.",
		"Fire cape":     "The '''fire cape''' is a reward from the [[TzHaar Fight Cave]].",
		"Pet Snakeling": "A pet from [[Zulrah]].",
		"Pet snakeling": "#REDIRECT [[Pet Snakeling]]",
	}
}

// DropRow returns a line of a drop table. From is a page, and may end in "#" and a version.
func DropRow(from, item, rarity string, rolls, low, high int) Row {
	title, _, _ := strings.Cut(from, "#")
	quantity := strconv.Itoa(low)
	if high != low {
		quantity += "–" + strconv.Itoa(high)
	}
	return Row{"page_name": title, "page_name_sub": from, "item_name": item, "drop_json": string(toJSON(object{
		"Dropped from": from, "Dropped item": item, "Drop type": "combat", "Rarity": rarity, "Alt Rarity": "", "Approx": false,
		"Rolls": rolls, "Quantity Low": low, "Quantity High": high, "Drop Quantity": quantity, "Drop Value": 1,
	}))}
}

// RecipeRow returns a recipe that makes one item from one of each material. The level and XP are text, as on the wiki.
func RecipeRow(output, skill, level, xp string, materials ...string) Row {
	var names []any
	var amounts []object
	for _, material := range materials {
		names, amounts = append(names, material), append(amounts, object{"name": material, "quantity": "1"})
	}
	return Row{
		"page_name": strings.TrimSuffix(output, "(3)"), "uses_material": names, "uses_skill": []any{skill},
		"production_json": string(toJSON(object{
			"ticks": "2", "members": true, "materials": amounts, "output": object{"name": output, "quantity": "1"},
			"skills": []object{{"name": skill, "level": level, "experience": xp}},
		})),
	}
}

// sampleBuckets has the game's names, with made-up figures.
func sampleBuckets() map[string][]Row {
	shop := func(name, item, price, stock string) Row {
		return Row{"page_name": name, "sold_by": name, "sold_item": item, "store_sell_price": price, "store_currency": "Coins", "store_stock": stock}
	}
	return map[string][]Row{
		"dropsline": {
			DropRow("Zulrah", "Zulrah's scales", "Always", 1, 100, 300),
			DropRow("Zulrah", "Tanzanite fang", "1/1,000", 2, 1, 1),
			DropRow("Zulrah", "Yew logs", "10/250", 2, 35, 35),
			DropRow("Zulrah", "Coins", "1/10", 2, 3000, 3000),
			DropRow("Zulrah", "Pet Snakeling", "1/4,000", 1, 1, 1),
			DropRow("Zulrah", "Shark", "Uncommon", 1, 5, 5),
			DropRow("Vorkath#Dragon Slayer II", "Vorkath's head", "Always", 1, 1, 1),
			DropRow("Vorkath#Post-quest", "Superior dragon bones", "Always", 1, 2, 2),
			DropRow("Vorkath#Post-quest", "Vorkath's head", "1/50", 1, 1, 1),
			DropRow("Abyssal demon#Standard", "Abyssal whip", "1/500", 1, 1, 1),
			DropRow("Abyssal demon#Catacombs of Kourend", "Abyssal whip", "1/500", 1, 1, 1),
			DropRow("Greater abyssal demon", "Abyssal whip", "1/500", 3, 1, 1),
			DropRow("Spiritual mage", "Dragon boots", "1/130", 1, 1, 1),
			DropRow("Dagannoth Rex", "Berserker ring", "1/130", 1, 1, 1),
		},
		"storeline": {
			shop("Daga's Scimitar Smithy", "Dragon scimitar", "100000", "10"),
			shop("Jatix's Herblore Shop", "Vial of water", "4", "∞"),
			shop("A shop that only buys", "Vial of water", "2", "0"),
		},
		"recipe": {
			RecipeRow("Prayer potion(3)", "Herblore", "38", "87.5", "Ranarr potion (unf)", "Snape grass"),
			RecipeRow("Ranarr potion (unf)", "Herblore", "30", "0", "Ranarr weed", "Vial of water"),
			RecipeRow("Ranarr weed", "Herblore", "25", "7.5", "Grimy ranarr weed"),
			RecipeRow("Yew longbow (u)", "Fletching", "70", "75", "Yew logs"),
		},
	}
}
