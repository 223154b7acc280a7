package web

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
)

// nextCookie holds the page that the browser asked for before it had to sign in. A login link opens
// in a tab of its own, and learns from the cookie where to lead.
const (
	nextCookie   = "waygate-next"
	nextLifetime = 30 * time.Minute
)

// pastedLink finds a login link in the sign-in form's field. An app's built-in browser can get the link no other way.
var pastedLink = regexp.MustCompile(admin.LoginPath + `\w+$`)

// devicePattern finds the kind of device in a User-Agent, by which a person tells their sign-ins apart.
// It skips a bare "Linux", which Android's has too.
var devicePattern = regexp.MustCompile(`iPhone|iPad|Android|Windows|Macintosh|CrOS|Linux \w+`)

// rememberPage sets the page that a login link leads to.
func (g *Gate) rememberPage(w http.ResponseWriter, r *http.Request, page string) {
	if page == "/" {
		g.forgetPage(w, r)
		return
	}
	g.cookie(r, nextCookie).Set(w, base64.RawURLEncoding.EncodeToString([]byte(page)), nextLifetime)
}

func (g *Gate) rememberedPage(r *http.Request) string {
	page, _ := base64.RawURLEncoding.DecodeString(g.cookie(r, nextCookie).Get(r)) // ownPage replaces what is malformed.
	return ownPage(string(page))
}

func (g *Gate) forgetPage(w http.ResponseWriter, r *http.Request) {
	if cookie := g.cookie(r, nextCookie); cookie.Get(r) != "" {
		cookie.Clear(w)
	}
}

// showLoginLink asks before it signs a browser in. Chat apps and cameras fetch a link to preview it, which must not use it up.
func (g *Gate) showLoginLink(w http.ResponseWriter, r *http.Request) {
	token, err := g.site.Sessions.FindLink(r.Context(), r.PathValue("code"))
	if err != nil {
		g.refuseLoginLink(w, r, err)
		return
	}
	g.site.Page.WriteLoginLink(w, statuspage.LoginLink{Token: token, FormID: rand.Text(), Next: g.rememberedPage(r)})
}

// useLoginLink takes that page's form. The link's code is the proof, so the form needs no CSRF token.
func (g *Gate) useLoginLink(w http.ResponseWriter, r *http.Request) {
	if err := g.forms.Parse(w, r); err != nil {
		g.writeProblem(w, "You are not signed in", err)
		return
	}
	ctx := uninterrupted(r)
	session, err := g.site.Sessions.UseLink(ctx, r.PathValue("code"), r.PostForm.Get("form_id"), devicePattern.FindString(r.UserAgent()))
	if err != nil {
		g.refuseLoginLink(w, r, err)
		return
	}
	g.audit.Done(ctx, audit.Change(session.ForSpokes(), "sign in", session.Token), nil)
	g.startSession(w, r, session, ownPage(r.PostForm.Get("next")))
}

func (g *Gate) refuseLoginLink(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, access.ErrDeadLink) {
		g.auditStranger(r, admin.LoginPath, err)
		if session, notSignedIn := g.sessions(r).Load(r); notSignedIn == nil {
			err = fmt.Errorf("%w This browser is still signed in as %s, with the role %s.", err, session.Name, session.Role)
		}
	}
	g.writeProblem(w, "This link does not work", err)
}

// uninterrupted returns the context for a change that must not stop halfway when the browser hangs up,
// as it does on a double tap. Each request to the hub still has its own time limit.
func uninterrupted(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }
