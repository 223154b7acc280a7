package item

import "github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"

// bookPages reads a list of pages. From 1.20.5 a page may be wrapped in a compound, beside the
// text that the chat filter made of it.
func bookPages(list nbt.Value) (pages []string) {
	for page := range list.Items() {
		if raw := page.Get("raw"); raw.Exists() {
			page = raw
		}
		pages = append(pages, PlainText(page))
	}
	return pages
}
