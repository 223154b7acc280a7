package wiki

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// apiReply is MediaWiki's reply to a search or to a request for a page. Only one of its fields is set.
type apiReply struct {
	Query struct{ Search []Hit }
	Parse struct{ Title, Wikitext string }
	Error *apiError
}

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
	query := url.Values{"action": {"query"}, "list": {"search"}, "srsearch": {words}, "srlimit": {"10"}}
	return ask(ctx, c, words, query, fetch.JSON(readHits))
}

func readHits(reply apiReply, _ *fetch.Entries) ([]Hit, error) {
	hits := reply.Query.Search
	switch {
	case reply.Error != nil:
		return nil, reply.Error
	case hits == nil:
		return nil, errors.New("it has no list of pages")
	}
	for i, hit := range hits {
		hits[i].Snippet = PlainText(hit.Snippet)
	}
	return hits, nil
}

// A Page is a page as plain text, in which a heading is a line such as "== Drops ==".
type Page struct {
	Title string // It is empty if there is no such page.
	Text  string
}

// Page returns a page, after any redirect. It reads the whole page, so that asking for another section costs the wiki
// nothing.
func (c *Client) Page(ctx context.Context, title string) (Page, fetch.Freshness, error) {
	query := url.Values{"action": {"parse"}, "formatversion": {"2"}, "prop": {"wikitext"}, "redirects": {"1"}, "page": {title}}
	return ask(ctx, c, title, query, fetch.JSON(readPage))
}

func readPage(reply apiReply, _ *fetch.Entries) (Page, error) {
	switch {
	case reply.Error != nil && slices.Contains([]string{"missingtitle", "invalidtitle", "pagecannotexist"}, reply.Error.Code):
		return Page{}, nil
	case reply.Error != nil:
		return Page{}, reply.Error
	case reply.Parse.Title == "":
		return Page{}, errors.New("it has no page")
	}
	return Page{reply.Parse.Title, PlainText(reply.Parse.Wikitext)}, nil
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
