// Package webtest simulates a browser that opens pages and submits their forms, for tests that need no real one.
package webtest

import (
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// Browser keeps cookies, and follows redirects as long as they stay at one host.
type Browser struct {
	tb     testing.TB
	client *http.Client
}

// NewBrowser returns a browser that sends its requests through a transport, or directly if that is nil.
func NewBrowser(tb testing.TB, transport http.RoundTripper) *Browser {
	jar, _ := cookiejar.New(nil) // New fails only on an invalid option.
	return &Browser{tb, &http.Client{Transport: transport, Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

// Page is the last response that a browser got, after any redirects.
type Page struct {
	browser *Browser
	URL     *url.URL
	Status  int
	Header  http.Header
	Body    string
}

// Open loads a page.
func (b *Browser) Open(address string) Page {
	b.tb.Helper()
	return b.load(http.MethodGet, address, nil)
}

func (b *Browser) load(method, address string, form url.Values) Page {
	b.tb.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	if err != nil {
		b.tb.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Accept", "text/html")
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Origin", request.URL.Scheme+"://"+request.URL.Host)
	}
	response, err := b.client.Do(request)
	if err != nil {
		b.tb.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		b.tb.Fatal(err)
	}
	return Page{b, response.Request.URL, response.StatusCode, response.Header, string(body)}
}

var fieldPattern = regexp.MustCompile(`<input type="(\w+)" name="(\w+)" value="([^"]*)"\s*(checked)?`)

// Submit posts the page's hidden and checked fields to an action, which is empty for the
// page's own URL. changes is a query, whose fields are added or replace those of the page.
func (p Page) Submit(action, changes string) Page {
	p.browser.tb.Helper()
	form := url.Values{}
	for _, field := range fieldPattern.FindAllStringSubmatch(p.Body, -1) {
		if value := html.UnescapeString(field[3]); field[1] == "hidden" {
			form.Set(field[2], value)
		} else if field[4] != "" {
			form.Add(field[2], value)
		}
	}
	changed, _ := url.ParseQuery(changes)
	maps.Copy(form, changed)
	target, _ := p.URL.Parse(action)
	return p.browser.load(http.MethodPost, target.String(), form)
}

// Redirect returns the query with which the page sends the browser to another host. It fails the test for any other page.
func (p Page) Redirect() url.Values {
	p.browser.tb.Helper()
	target, err := url.Parse(p.Header.Get("Location"))
	if err != nil || p.Status != http.StatusSeeOther {
		_, main, _ := strings.Cut(p.Body, "<main")
		p.browser.tb.Fatalf("%s has the status %d, and no redirect: %.3000s", p.URL, p.Status, main)
	}
	return target.Query()
}
