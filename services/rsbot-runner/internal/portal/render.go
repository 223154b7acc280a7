package portal

import (
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed at the first request, since most processes never serve one.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats).ParseFS(templateFiles, "templates/*.html"))
})

// confirmations are what a page says after a form has worked, by the "done" parameter in its address. The address
// only picks among them, so a link cannot make the portal show other words.
var confirmations = map[string]string{
	"created":    "Avatar created. Give it a direction if you like, then start it.",
	"deleted":    "Avatar deleted.",
	"directed":   "Direction saved. It reaches the avatar at its next turn.",
	"model":      "Engine and model saved.",
	"saved":      "Credential saved.",
	"removed":    "Credential removed.",
	"budget":     "Budget saved.",
	"revoked":    "Token revoked.",
	"approved":   "Script approved. Every avatar can now use it.",
	"rejected":   "Script rejected.",
	"withdrawn":  "Script withdrawn.",
	"stayed":     "That link has been used or has expired, but you are still signed in.",
	"signed-out": "You are signed out.",
}

// page is what every page's template is given.
type page[View any] struct {
	Title  string
	Viewer *viewer
	View   View

	request *request
}

// Section is the first part of the path, which the navigation marks.
func (p page[View]) Section() string {
	section, _, _ := strings.Cut(strings.TrimPrefix(p.request.r.URL.Path, "/"), "/")
	return section
}

// Unsaved returns the direction from a form that ended on the error page, so that the visitor can
// copy it.
func (p page[View]) Unsaved() string { return p.request.field("direction") }

// Confirmation says what the form before this page did.
func (p page[View]) Confirmation() string { return confirmations[p.request.query("done")] }

// Problem returns why the form was refused, if it was.
func (p page[View]) Problem(form string) string {
	if refused := p.request.refused; refused != nil && refused.form == form {
		return refused.Message
	}
	return ""
}

// Typed returns what a field of a refused form held, and otherwise the saved value.
func (p page[View]) Typed(form, field, saved string) string {
	if p.Problem(form) == "" {
		return saved
	}
	return p.request.field(field)
}

// render answers with the page in templates/<name>.html.
func render[View any](v *request, name, title string, view View) error {
	if v.viewer != nil {
		v.viewer.PageID = rand.Text()
	}
	body, err := markup(name+".html", page[View]{Title: title, Viewer: v.viewer, View: view, request: v})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.refused != nil {
		v.w.WriteHeader(v.refused.Status)
	}
	_, _ = io.WriteString(v.w, body) // This fails only if the visitor has gone.
	return nil
}

// renderProblem answers with the error page.
func renderProblem(v *request, told problem) {
	v.refused = &refusal{problem: told}
	if render(v, "problem", http.StatusText(told.Status), told) != nil {
		http.Error(v.w, told.Message, told.Status)
	}
}

// formats are the functions that templates can call.
var formats = template.FuncMap{
	"amount":   amount,
	"asset":    assetPath,
	"clock":    clock,
	"digest":   secret.Digest,
	"dollars":  dollars,
	"engine":   func(e avatar.Engine) string { return engineNames[e] },
	"number":   humanize.Comma,
	"preview":  preview,
	"provider": func(p avatar.Provider) string { return providerNames[p] },
	"step":     stepOf,
}

var engineNames = map[avatar.Engine]string{avatar.OpenCode: "opencode", avatar.ClaudeCode: "Claude Code"}

var providerNames = map[avatar.Provider]string{
	avatar.Anthropic:  "Anthropic API key",
	avatar.ClaudePlan: "Claude plan token",
	avatar.OpenAI:     "OpenAI-compatible key",
}

// clock writes a time in UTC. The page's script replaces it with the visitor's local time.
func clock(t time.Time) string {
	t = t.UTC()
	if t.Format(time.DateOnly) == time.Now().UTC().Format(time.DateOnly) {
		return t.Format("15:04 UTC")
	}
	return t.Format("2 Jan 15:04 UTC")
}

// preview is the start of a long text, on one line.
func preview(text string) string {
	return strings.Join(strings.Fields(plaintext.Clip(text, 160)), " ")
}

func dollars(m avatar.Money) string {
	if 0 < m && m < avatar.Dollar/100 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", m.Dollars())
}

// amount writes money as avatar.ParseMoney reads it.
func amount(m avatar.Money) string { return strconv.FormatFloat(m.Dollars(), 'f', -1, 64) }

// markup renders one template to a string.
func markup(name string, view any) (string, error) {
	var text strings.Builder
	err := templates().ExecuteTemplate(&text, name, view)
	return text.String(), err
}
