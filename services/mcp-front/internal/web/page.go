package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/waygate/waygate/internal/secret"
	sharedweb "github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
)

// csrfField is the field of a form that carries statuspage.Visitor.CSRFToken.
const csrfField = "csrf"

// visitorHandler serves a page or a form for a visitor who has been identified.
type visitorHandler func(http.ResponseWriter, *http.Request, statuspage.Visitor)

func (g *Gate) showStatus(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
	visitor.PendingApprovals = g.pendingApprovals(r, visitor)
	if visitor.PublicURL = g.hosts.PublicURL(); visitor.PublicURL != "" {
		apps, err := g.site.Apps.ManagedBy(r.Context(), visitor.Principal)
		visitor.Apps = statuspage.Apps{List: apps, Unavailable: err != nil}
	}
	g.site.Page.WriteStatus(r.Context(), w, visitor)
}

// page serves a browser that has signed in, or a caller that the other routes would accept. Anyone else
// gets the sign-in form, which leads back to the page. The page's path must be / or start with /-/.
func (g *Gate) page(serve visitorHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sessions := g.sessions(r)
		cookie := sessions.Cookie.Get(r)
		caller, refused := g.identify(r)
		visitor := statuspage.Visitor{
			Principal: caller, BaseURL: g.baseURL(r), NeedsToken: !g.site.Tokens.Open() || access.Proxied(r), CSRFToken: secret.Digest("csrf " + cookie),
		}
		if refused == nil {
			serve(w, r, visitor)
			return
		}
		switch session, err := sessions.Load(r); {
		case cookie == "":
			g.turnAway(w, r, refused, "")
		case errors.Is(err, sharedweb.ErrNoSession):
			g.turnAway(w, r, refused, "Your sign-in has ended, or its token was revoked.")
		case err != nil:
			g.site.Page.WriteHubDown(w)
		default:
			visitor.Principal, visitor.SignedIn = session.Principal, true
			serve(w, r, visitor)
		}
	}
}

// form is like page, but for a posted form. It also fills in r.PostForm, and refuses a form that lacks
// the visitor's CSRFToken.
func (g *Gate) form(serve visitorHandler) http.HandlerFunc {
	return g.page(func(w http.ResponseWriter, r *http.Request, visitor statuspage.Visitor) {
		err := g.forms.Parse(w, r)
		if err == nil {
			err = sharedweb.CheckCSRFToken(r.PostForm.Get(csrfField), visitor.CSRFToken)
		}
		if err != nil {
			g.writeProblem(w, "Nothing was changed", err)
			return
		}
		serve(w, r, visitor)
	})
}

// writeProblem shows an error as a page, with the status that suits its code.
func (g *Gate) writeProblem(w http.ResponseWriter, headline string, err error) {
	g.site.Page.WriteMessage(w, statusOf(err), headline, err.Error())
}

// sessions returns the sign-ins with the cookie that suits a request.
func (g *Gate) sessions(r *http.Request) sharedweb.Sessions[access.Session] {
	return sharedweb.Sessions[access.Session]{Store: g.site.Sessions, Cookie: g.cookie(r, "waygate")}
}

// cookie returns one of the front's cookies. Its name includes the port, because
// browsers share cookies between the ports of a host.
func (g *Gate) cookie(r *http.Request, name string) sharedweb.Cookie {
	return sharedweb.Cookie{Name: name + (&url.URL{Host: r.Host}).Port(), Secure: strings.HasPrefix(g.baseURL(r), "https:")}
}

// isHTTPS reports whether the browser reached a proxy over TLS. A client that
// lies about it misleads only itself.
func isHTTPS(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") ||
		strings.Contains(r.Header.Get("Forwarded"), "proto=https") ||
		strings.HasPrefix(r.Header.Get("Origin"), "https://")
}

// baseURL is the front's address as the browser has it. The Gate has checked the host.
func (g *Gate) baseURL(r *http.Request) string {
	switch public := g.hosts.PublicURL(); {
	case strings.HasSuffix(public, "://"+strings.ToLower(r.Host)):
		return public
	case isHTTPS(r):
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}
