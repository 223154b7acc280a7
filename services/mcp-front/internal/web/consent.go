package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
	"github.com/waygate/waygate/services/mcp-front/internal/web/oauth"
)

// maxGames is more than a hub has, and caps what a made-up form can store.
const maxGames = 64

// showConsent serves the page on which a person decides what an app may do. The visitor signs in before the
// request is even read, so that a stranger can neither make the front fetch a URL nor use it to redirect.
func (g *Gate) showConsent(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	if req, ok := g.authorizationRequest(w, r, visitor); ok {
		g.site.Page.WriteConsent(w, statuspage.Consent{
			Visitor: visitor, App: req.App, DocumentHost: req.DocumentHost, Game: req.Game,
			Roles: oauth.RolesWithin(visitor.Role), FormID: rand.Text(),
		})
	}
}

// takeConsent takes the page's form, which is posted to the same URL.
func (g *Gate) takeConsent(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	req, ok := g.authorizationRequest(w, r, visitor)
	if !ok {
		return
	}
	if r.PostForm.Get("decision") != "allow" {
		returnToApp(w, r, req.Denied())
		return
	}
	choice, err := readChoice(r)
	redirect := ""
	if err == nil {
		redirect, err = g.site.OAuth.Allow(r.Context(), req, visitor.Principal, choice)
	}
	switch {
	case errors.Is(err, oauth.ErrAlreadyConnected):
		g.site.Page.WriteMessage(w, http.StatusOK, "Connected", err.Error())
	case err != nil:
		g.refuseApp(w, visitor, err)
	default:
		returnToApp(w, r, redirect)
	}
}

// authorizationRequest reads the app's request. If that cannot be granted, it answers, and returns false.
func (g *Gate) authorizationRequest(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) (oauth.Request, bool) {
	req, err := g.site.OAuth.ParseRequest(r.Context(), r.URL.RawQuery)
	if redirect, refused := req.Refused(); refused {
		returnToApp(w, r, redirect)
		return req, false
	}
	if err == nil && req.Game != "" {
		err = g.checkGame(visitor, req.Game)
	}
	if err != nil {
		g.refuseApp(w, visitor, err)
	}
	return req, err == nil
}

func (g *Gate) refuseApp(w http.ResponseWriter, visitor statuspage.Visitor, err error) {
	g.audit.Refused(audit.Refusal(visitor.Name, "app connect", err))
	g.writeProblem(w, "The app was not connected", err)
}

// checkGame refuses the endpoint of a game that is out of the visitor's reach, or has
// never connected. The consent page is the only place where a person would read of a mistyped URL.
func (g *Gate) checkGame(visitor statuspage.Visitor, game string) error {
	games := g.site.Page.GamesOf(visitor)
	if err := visitor.Check(game, "", proto.Read); err != nil || slices.Contains(games, game) {
		return err
	}
	return proto.Errorf(proto.NotFound, "Waygate has no game called %q. Give the app the URL `%s/mcp`, or that with a slash and one of these after it: %s.",
		game, g.hosts.PublicURL(), strings.Join(games, ", "))
}

// returnToApp answers with 303, because a browser would repeat the POST after a 307.
func returnToApp(w http.ResponseWriter, r *http.Request, redirect string) {
	w.Header().Set("Referrer-Policy", "no-referrer")
	http.Redirect(w, r, redirect, http.StatusSeeOther)
}

// readChoice reads the consent form. Its field "games" says how many games the page offered.
// Choosing them all means every game that the person reaches, later ones too.
func readChoice(r *http.Request) (oauth.Choice, error) {
	form := r.PostForm
	choice := oauth.Choice{FormID: form.Get("form_id"), Role: proto.Role(form.Get("role")), ApproveWrites: form.Has("approve_writes")}
	games := slices.Compact(slices.Sorted(slices.Values(form["game"])))
	switch {
	case form.Get("games") == strconv.Itoa(len(games)):
	case len(games) == 0 || len(games) > maxGames || slices.ContainsFunc(games, func(game string) bool { return wire.CheckGame(game) != nil }):
		return choice, proto.Errorf(proto.InvalidArguments, "Go back, and choose at least one of the games.")
	default:
		choice.Games = games
	}
	return choice, nil
}

// revokeApp takes the status page's form that disconnects an app. One that has already gone is no error, as after a double tap.
func (g *Gate) revokeApp(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	name := r.PostForm.Get("name")
	if id, found := g.site.Apps.FindManaged(visitor.Principal, name); found {
		ctx := uninterrupted(r)
		_, err := g.site.Apps.Disconnect(ctx, id)
		if errors.Is(err, access.ErrInvalidToken) {
			err = nil
		}
		g.audit.Done(ctx, audit.Change(visitor.ForSpokes(), "app revoke", admin.Name{Name: name}), err)
		if err != nil {
			g.writeProblem(w, "The app was not revoked", err)
			return
		}
	}
	backToPage(w, r)
}
