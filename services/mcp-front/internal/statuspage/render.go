package statuspage

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waygate/waygate/internal/web"
)

var (
	//go:embed assets/*.html
	pages embed.FS
	//go:embed assets/style.css
	ownStyle string
	//go:embed assets/script.js
	script string
	//go:embed assets/forms.js
	formScript string
)

var style = web.BaseStyle + ownStyle

// redirectingPolicy is a Content-Security-Policy that allows the pages' own style and scripts, and
// nothing else to load or run. It has no form-action, because Chromium would apply that to each
// redirect on the way to an app.
var redirectingPolicy = strings.Join([]string{
	"default-src 'none'", "style-src " + hashSource(style), "script-src " + hashSource(script) + " " + hashSource(formScript), "img-src data:",
	"connect-src 'self'", "base-uri 'none'", "frame-ancestors 'none'",
}, "; ")

// policy is for the pages whose forms stay at the front.
var policy = redirectingPolicy + "; form-action 'self'"

// policyLeadingTo returns the policy for a sign-in form that leads to the page next. Any page but
// the status page gets redirectingPolicy, because the consent page may redirect to an app at once.
func policyLeadingTo(next string) string {
	if next == "/" {
		return policy
	}
	return redirectingPolicy
}

// hashSource returns the Content-Security-Policy hash of an inline style or script. It turns CRLF
// into LF first, as a browser does, because a checkout on Windows may have CRLF.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// templates has each page's template by its file's name. They are parsed when the first page is drawn,
// because many fronts never draw one.
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(script) },
		"formScript": func() template.JS { return template.JS(formScript) },
		"icon": func() template.URL {
			return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(web.Icon))
		},
		"count": count,
		"spans": spans,
	}).ParseFS(pages, "assets/layout.html"))
	byName := map[string]*template.Template{}
	files, _ := pages.ReadDir("assets") // The folder is built in.
	for _, file := range files {
		byName[file.Name()] = template.Must(template.Must(layout.Clone()).ParseFS(pages, "assets/"+file.Name()))
	}
	return byName
})

// write answers with the page in a file of assets, under a Content-Security-Policy.
func (p *Page) write(w http.ResponseWriter, status int, file string, view any, securityPolicy string) {
	var body bytes.Buffer
	err := templates()[file].Execute(&body, struct {
		Notice string
		View   any
	}{p.notice, view})
	if err != nil {
		http.Error(w, "cannot draw the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", securityPolicy)
	// With no-referrer, browsers would post the forms with "Origin: null".
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // This fails only if the client has gone.
}

// span is a run of plain text, or of code.
type span struct {
	Text string
	Code bool
}

// spans splits a sentence at its backticks, which Waygate's messages put around commands.
func spans(text string) []span {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: text}}
	}
	all := make([]span, len(parts))
	for i, part := range parts {
		all[i] = span{Text: part, Code: i%2 == 1}
	}
	return all
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

// ago returns a relative time, such as "5 min ago". The pages use those because the server does not
// know its visitor's time zone.
func ago(then, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(then); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < day:
		return count(int(age/time.Hour), "hour") + " ago"
	default:
		return count(int(age/day), "day") + " ago"
	}
}
