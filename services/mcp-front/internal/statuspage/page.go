// Package statuspage draws the page at /, with only what its visitor may see.
package statuspage

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// Page renders the front's HTML pages. It is safe for concurrent use.
type Page struct {
	js      jetstream.JetStream
	catalog *rpc.Catalog
	storage func(context.Context) []admin.StorageProblem
	notice  string
}

// New returns the page. A notice, if there is one, is shown above everything.
func New(conn *nats.Conn, catalog *rpc.Catalog, storage func(context.Context) []admin.StorageProblem, notice string) *Page {
	js, _ := jetstream.New(conn) // It fails only for bad options.
	return &Page{js: js, catalog: catalog, storage: storage, notice: notice}
}

// Visitor is who the page is drawn for.
type Visitor struct {
	access.Principal
	// SignedIn is true if they came with a cookie, and so can sign out.
	SignedIn bool
	// BaseURL is where they reached the front.
	BaseURL string
	// PublicURL is set if apps can connect through OAuth, and Apps then has those that the visitor manages.
	PublicURL string
	Apps      Apps
	// NeedsToken is true if their MCP clients must send one.
	NeedsToken bool
	// CSRFToken goes in the field "csrf" of each form that changes something.
	CSRFToken string
	// PendingApprovals counts the requests that wait for their decision.
	PendingApprovals int
}

type statusView struct {
	Visitor Visitor
	Version string
	Summary summary
	Spokes  []spokeView
	Events  eventsView
	Clients []client
	Apps    []appView
	Games   []gameTools
}

// WriteStatus writes the page itself.
func (p *Page) WriteStatus(ctx context.Context, w http.ResponseWriter, visitor Visitor) {
	spokes := slices.DeleteFunc(p.catalog.Spokes(), func(s rpc.Spoke) bool {
		return visitor.Check(s.Game, s.Instance, proto.Read) != nil
	})
	slices.SortStableFunc(spokes, gamesFirst)
	now := time.Now()
	view := statusView{
		Visitor: visitor, Version: version.String(), Summary: summarise(spokes),
		Clients: clients(visitor), Games: toolsByGame(visitor.Principal, spokes),
		Events: eventsView{Unavailable: true}, Apps: describeApps(visitor.Apps.List, now),
	}
	for _, spoke := range spokes {
		view.Spokes = append(view.Spokes, describe(visitor.Principal, spoke, now))
	}
	if p.js.Conn().IsConnected() {
		problems := p.storage(ctx)
		view.Summary = view.Summary.withStorage(problems)
		view.Spokes = append(describeStorage(visitor.Principal, problems, now), view.Spokes...)
		view.Events = p.recentEvents(ctx, visitor.Principal, spokes, now)
	} else {
		view.Summary = hubDown
	}
	p.write(w, http.StatusOK, "status.html", view, policy)
}

// SignIn is what the sign-in form shows.
type SignIn struct {
	// Problem says why the last attempt failed, if it did.
	Problem string
	// Next is the page that a sign-in leads to.
	Next string
	// ForApproval is true if that page is about approvals, and ForApp if it connects an app.
	ForApproval, ForApp bool
}

// Role returns the role that the form's example commands have.
func (s SignIn) Role() string {
	switch {
	case s.ForApproval:
		return string(proto.Admin)
	case s.ForApp:
		return "ROLE"
	default:
		return string(proto.Read)
	}
}

// WriteSignIn refuses a visitor with the sign-in form.
func (p *Page) WriteSignIn(w http.ResponseWriter, form SignIn) {
	p.write(w, http.StatusUnauthorized, "signin.html", form, policyLeadingTo(form.Next))
}

// WriteMessage writes a page that says one thing. Backticks in the note mark commands.
func (p *Page) WriteMessage(w http.ResponseWriter, status int, headline, note string) {
	p.write(w, status, "message.html", summary{Headline: headline, Note: note}, policy)
}

// WriteHubDown tells a visitor that their sign-in cannot be checked.
func (p *Page) WriteHubDown(w http.ResponseWriter) {
	p.write(w, http.StatusServiceUnavailable, "hubdown.html", hubDown, policy)
}
