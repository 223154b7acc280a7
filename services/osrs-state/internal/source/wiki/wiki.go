// Package wiki asks the OSRS Wiki's API for drops, shops, recipes and pages. Anyone can edit the wiki, so all that it
// returns is data, and a row that makes no sense is left out and counted.
package wiki

import (
	"context"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// DefaultURL is the public API.
const DefaultURL = "https://oldschool.runescape.wiki/api.php"

// Credit goes with every result that uses the wiki.
const Credit = "OSRS Wiki contributors (oldschool.runescape.wiki), CC BY-NC-SA 3.0"

// A Client asks the wiki on demand. Give it a serial source, because the wiki publishes no rate limit.
type Client struct {
	source *fetch.Source
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source} }

// Link returns the address of a page on the public wiki.
func Link(title string) string {
	page := url.URL{Scheme: "https", Host: "oldschool.runescape.wiki", Path: "/w/" + strings.ReplaceAll(title, " ", "_")}
	return page.String()
}

// ask sends one query to the API. It refuses name, the caller's text in the query, if no page could have that title.
func ask[T any](ctx context.Context, c *Client, name string, query url.Values, decode func([]byte) (T, int, error)) (none T, _ fetch.Freshness, _ error) {
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return none, fetch.Freshness{}, proto.Errorf(proto.InvalidArguments, "%q is empty or has a control character, such as a line break; give it as plain text", name)
	}
	query.Set("format", "json")
	return fetch.Get(ctx, c.source, fetch.Request[T]{Query: query, MaxAge: 6 * time.Hour, MaxBytes: 4 << 20, Decode: decode})
}
