package web

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
	"github.com/waygate/waygate/services/mcp-front/internal/web/oauth"
)

// turnAway gives a browser the sign-in form, and any other client the usual error.
func (g *Gate) turnAway(w http.ResponseWriter, r *http.Request, refused error, problem string) {
	if g.refuseLostApp(w, r) {
		return
	}
	if !strings.Contains(r.Header.Get("Accept"), "text/html") {
		challenge(w)
		g.refuse(w, r, refused)
		return
	}
	g.auditStranger(r, "", refused)
	if problem != "" {
		g.sessions(r).Cookie.Clear(w) // The next visit then shows the form without the problem.
	}
	g.askToSignIn(w, r, problem)
}

// askToSignIn shows the sign-in form. A token or a login link then leads back to the page that was asked for.
func (g *Gate) askToSignIn(w http.ResponseWriter, r *http.Request, problem string) {
	next := pageAskedFor(r)
	g.rememberPage(w, r, next)
	g.writeSignIn(w, problem, next)
}

func (g *Gate) writeSignIn(w http.ResponseWriter, problem, next string) {
	challenge(w)
	g.site.Page.WriteSignIn(w, statuspage.SignIn{
		Problem: problem, Next: next, ForApproval: strings.HasPrefix(next, approval.Path), ForApp: strings.HasPrefix(next, oauth.AuthorizePath),
	})
}

// pageAskedFor returns the page to show after a sign-in. For a form, that is the page that it was on.
func pageAskedFor(r *http.Request) string {
	if r.Method == http.MethodGet {
		return ownPage(r.URL.RequestURI())
	}
	from, err := url.Parse(r.Referer())
	if err != nil {
		return "/"
	}
	return ownPage(from.RequestURI())
}

var pagePattern = regexp.MustCompile(`^/-/[\w/-]+(\?[!-~]*)?$`)

// ownPage returns target if it is the path and query of one of the front's pages, and otherwise
// the status page's. A visitor can choose target, and must not be sent to another site.
func ownPage(target string) string {
	if pagePattern.MatchString(target) {
		return target
	}
	return "/"
}

// signIn exchanges a token for a session. The form needs no CSRF token, because the Gate
// has already refused other sites' pages by their Origin.
func (g *Gate) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	token, next := strings.TrimSpace(r.PostFormValue("token")), ownPage(r.PostFormValue("next"))
	if link := pastedLink.FindString(token); link != "" {
		g.rememberPage(w, r, next)
		http.Redirect(w, r, link, http.StatusSeeOther)
		return
	}
	session, ok := g.site.Sessions.Authenticate(token)
	if !ok {
		g.auditStranger(r, r.URL.Path, proto.Errorf(unauthorized, "the token is wrong or was revoked"))
		g.writeSignIn(w, "That token is wrong or was revoked, or has expired.", next)
		return
	}
	g.startSession(w, r, session, next)
}

func (g *Gate) startSession(w http.ResponseWriter, r *http.Request, session access.Session, next string) {
	earlier, notSignedIn := g.sessions(r).Load(r)
	if g.sessions(r).Start(w, r, session, access.SessionLifetime) != nil {
		g.site.Page.WriteHubDown(w)
		return
	}
	if notSignedIn == nil && earlier.Name != session.Name {
		_ = g.site.Sessions.EndSignIn(uninterrupted(r), earlier) // If this fails, only a row stays in the list of tokens.
	}
	g.forgetPage(w, r)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (g *Gate) signOut(w http.ResponseWriter, r *http.Request) {
	r = r.WithContext(uninterrupted(r))
	session, notSignedIn := g.sessions(r).Load(r)
	err := g.sessions(r).End(w, r)
	if err == nil && notSignedIn == nil {
		err = g.site.Sessions.EndSignIn(r.Context(), session)
	}
	if err != nil {
		g.site.Page.WriteHubDown(w)
		return
	}
	backToPage(w, r)
}

func backToPage(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
