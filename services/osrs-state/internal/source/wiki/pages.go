package wiki

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// apiError is how MediaWiki reports a failure, with status 200.
type apiError struct{ Code, Info string }

func (e *apiError) Error() string { return fmt.Sprintf("it reports %.50s: %.200s", e.Code, e.Info) }

// A Hit is a page that a search found.
type Hit struct {
	Title   string `json:"title"`
	Snippet string `json:"snippet"`
}

// Search returns up to ten pages that mention some words, the best first.
func (c *Client) Search(ctx context.Context, words string) ([]Hit, fetch.Freshness, error) {
	if err := checkName(words); err != nil {
		return nil, fetch.Freshness{}, err
	}
	return fetch.Get(ctx, c.source, fetch.Request[[]Hit]{
		Query:  url.Values{"action": {"query"}, "format": {"json"}, "list": {"search"}, "srsearch": {words}, "srlimit": {"10"}},
		MaxAge: maxAge, MaxBytes: maxBytes, Decode: decodeHits,
	})
}

func decodeHits(body []byte) ([]Hit, int, error) {
	var reply struct {
		Query struct{ Search []Hit }
		Error *apiError
	}
	switch err := json.Unmarshal(body, &reply); {
	case err != nil:
		return nil, 0, err
	case reply.Error != nil:
		return nil, 0, reply.Error
	case reply.Query.Search == nil:
		return nil, 0, errors.New("it has no list of pages")
	}
	for i, hit := range reply.Query.Search {
		reply.Query.Search[i].Snippet = PlainText(hit.Snippet)
	}
	return reply.Query.Search, 0, nil
}

// A Page is a page as plain text, in which a heading is a line such as "== Drops ==".
type Page struct {
	Title string // It is empty if there is no such page.
	Text  string
}

// Page returns a page, after any redirect. It reads the whole page, so that asking for another section costs the wiki
// nothing.
func (c *Client) Page(ctx context.Context, title string) (Page, fetch.Freshness, error) {
	if err := checkName(title); err != nil {
		return Page{}, fetch.Freshness{}, err
	}
	return fetch.Get(ctx, c.source, fetch.Request[Page]{
		Query: url.Values{
			"action": {"parse"}, "format": {"json"}, "formatversion": {"2"}, "prop": {"wikitext"}, "redirects": {"1"}, "page": {title},
		},
		MaxAge: maxAge, MaxBytes: maxBytes, Decode: decodePage,
	})
}

func decodePage(body []byte) (Page, int, error) {
	var reply struct {
		Parse struct{ Title, Wikitext string }
		Error *apiError
	}
	switch err := json.Unmarshal(body, &reply); {
	case err != nil:
		return Page{}, 0, err
	case reply.Error != nil && slices.Contains([]string{"missingtitle", "invalidtitle", "pagecannotexist"}, reply.Error.Code):
		return Page{}, 0, nil
	case reply.Error != nil:
		return Page{}, 0, reply.Error
	case reply.Parse.Title == "":
		return Page{}, 0, errors.New("it has no page")
	}
	return Page{reply.Parse.Title, PlainText(reply.Parse.Wikitext)}, 0, nil
}

// A Section is a heading and the text under it, with its subsections.
type Section struct {
	Heading string
	Text    string
}

// Sections returns the page's sections at every level, in order.
func (p Page) Sections() []Section {
	headings := headingLine.FindAllStringSubmatchIndex(p.Text, -1)
	level := func(heading []int) int { return heading[3] - heading[2] }
	var sections []Section
	for i, heading := range headings {
		end := len(p.Text)
		if next := slices.IndexFunc(headings[i+1:], func(later []int) bool { return level(later) <= level(heading) }); next >= 0 {
			end = headings[i+1+next][0]
		}
		sections = append(sections, Section{p.Text[heading[4]:heading[5]], strings.TrimSpace(p.Text[heading[1]:end])})
	}
	return sections
}
