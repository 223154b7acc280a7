package web

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/telemetry"
	sharedweb "github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
)

// startupWait is how long a request waits for a front that is still starting. Some
// clients never try again after one 503.
const startupWait = 5 * time.Second

// maxFormBytes is the size of the largest form. A sign-in carries the address of the page that it leads to.
const maxFormBytes = 16 << 10

// callerPattern is the route of every request that needs a token in its header.
const callerPattern = "/"

const plainChallenge = `Bearer realm="waygate"`

// Gate checks every request before its route sees it. Until Open is called, it
// serves only the health routes.
type Gate struct {
	hosts access.Hosts
	audit *audit.Log
	mux   *http.ServeMux
	forms sharedweb.Forms

	opened chan struct{}
	site   *Site
	routes http.Handler
}

// NewGate returns a closed gate. ready says why an open front is not ready.
func NewGate(hosts access.Hosts, log *audit.Log, ready func() error) *Gate {
	g := &Gate{hosts: hosts, audit: log, mux: http.NewServeMux(), opened: make(chan struct{})}
	g.forms.MaxBytes = maxFormBytes
	if origin := hosts.PublicURL(); origin != "" {
		_ = g.forms.Origins.AddTrustedOrigin(origin) // The setting has been checked to be an origin.
		g.routeOAuth()
	}
	telemetry.Health(g.mux, func() error {
		if !g.isOpen() {
			return errors.New("starting")
		}
		return ready()
	})
	g.handle(callerPattern, g.serveCaller)
	// Only these routes take a cookie. No game id starts with a hyphen.
	g.handle("GET /{$}", g.page(g.showStatus))
	g.handle("GET "+admin.LoginPath+"{code}", g.showLoginLink)
	g.handle("POST "+admin.LoginPath+"{code}", g.useLoginLink)
	g.handle("POST /-/sign-in", g.signIn)
	g.handle("POST /-/sign-out", g.signOut)
	g.mux.HandleFunc("GET /-/sign-in", backToPage)
	g.handle("GET "+approval.Path, g.page(g.forApprovers(g.listApprovals)))
	g.handle("GET "+approval.Path+"/{id}", g.page(g.forApprovers(g.showApproval)))
	g.handle("POST "+approval.Path+"/{id}", g.form(g.forApprovers(g.decideApproval)))
	return g
}

// Open starts serving a site. Call it once.
func (g *Gate) Open(site *Site) {
	g.site, g.routes = site, site.routes(g.audit)
	close(g.opened)
}

func (g *Gate) isOpen() bool {
	select {
	case <-g.opened:
		return true
	default:
		return false
	}
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sharedweb.SetHeaders(w.Header())
	err := g.hosts.Check(r)
	if err != nil && g.hosts.CheckHost(r) == nil && g.allowsAnyOrigin(r) {
		if allowCrossOrigin(w, r) {
			return
		}
	} else if err != nil {
		g.refuse(w, r, proto.Errorf(proto.Forbidden, "%w", err))
		return
	}
	guarded := guardAgainstStalls(w)
	defer guarded.extend()
	g.mux.ServeHTTP(guarded, r)
}

// handle adds a route whose requests wait for the gate to open.
func (g *Gate) handle(pattern string, serve http.HandlerFunc) {
	g.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if g.isOpen() { // This fast path avoids the cost of a timer.
			serve(w, r)
			return
		}
		select {
		case <-g.opened:
			serve(w, r)
		case <-r.Context().Done():
		case <-time.After(startupWait):
			writeError(w, proto.Errorf(proto.Unavailable, "the front is waiting for the hub; try again shortly, or run `waygate doctor`"))
		}
	})
}

func (g *Gate) serveCaller(w http.ResponseWriter, r *http.Request) {
	if g.refuseLostApp(w, r) {
		return
	}
	caller, err := g.identifyCaller(r)
	if err != nil {
		if proto.CodeOf(err) == unauthorized {
			g.site.challengeCaller(w, r, "invalid_token")
		}
		g.refuse(w, r, err)
		return
	}
	ctx, release := caller.Bind(r.Context())
	defer release()
	g.routes.ServeHTTP(w, r.WithContext(ctx))
}

func (g *Gate) identify(r *http.Request) (access.Principal, error) {
	const how = "send `Authorization: Bearer TOKEN`, with a token from `waygate token create NAME --role ROLE`"
	if r.Header.Get("Authorization") == "" {
		// A proxy connects from loopback on behalf of anyone.
		if caller, open := g.site.Tokens.Identify(""); open && !access.Proxied(r) {
			return caller, nil
		}
		return access.Principal{}, proto.Errorf(unauthorized, "this Waygate needs a token: %s", how)
	}
	if token := bearerToken(r); token != "" {
		if caller, ok := g.site.Tokens.Identify(token); ok {
			return caller, nil
		}
	}
	return access.Principal{}, proto.Errorf(unauthorized, "the token is wrong or was revoked, or has expired: %s", how)
}

// bearerToken returns the token in a request's Authorization header, or "" if there is none.
func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (g *Gate) refuse(w http.ResponseWriter, r *http.Request, err error) {
	g.auditStranger(r, "", err)
	writeError(w, err)
}

func (g *Gate) auditStranger(r *http.Request, route string, err error) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	g.audit.Refused(audit.Refusal("address:"+address, route, err))
}

func challenge(w http.ResponseWriter) { w.Header().Set("WWW-Authenticate", plainChallenge) }
