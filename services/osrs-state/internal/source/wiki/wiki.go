// Package wiki asks the OSRS Wiki's API for drops, shops, recipes and pages. Anyone can edit the wiki, so all that it
// returns is data, and a row that makes no sense is left out and counted.
package wiki

import (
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

const (
	maxAge   = 6 * time.Hour
	maxBytes = 4 << 20
)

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

// checkName refuses text that no page could be named.
func checkName(name string) error {
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return proto.Errorf(proto.InvalidArguments, "%q is empty or has a control character, such as a line break; give it as plain text", name)
	}
	return nil
}
