// Package web is the front's HTTP surface: its routes, and the checks before them.
package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/telemetry"
	sharedweb "github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
	"github.com/waygate/waygate/services/mcp-front/internal/web/oauth"
)

// Site holds the parts of the front that the routes call.
type Site struct {
	Tokens    *access.TokenStore
	Gateway   *gateway.Gateway
	Sessions  access.SessionStore
	Page      *statuspage.Page
	Approvals *approval.Store
	Metrics   prometheus.Gatherer
	Apps      *access.AppStore
	// OAuth is nil unless the front has a public URL.
	OAuth *oauth.Server
}

// route is a handler whose error is written in one place.
type route func(http.ResponseWriter, *http.Request) error

func (s *Site) routes(log *audit.Log) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve route) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := serve(w, r); err != nil {
				writeError(w, err)
			}
		})
	}
	for _, pattern := range []string{"/mcp", "/mcp/{$}", "/mcp/{game}", "/mcp/{game}/{$}"} {
		handle(pattern, func(w http.ResponseWriter, r *http.Request) error {
			err := s.Gateway.ServeMCP(w, r, r.PathValue("game"))
			if err != nil && proto.CodeOf(err) == proto.Forbidden && access.From(r.Context()).App != nil {
				s.challengeCaller(w, r, "insufficient_scope")
			}
			return err
		})
	}
	handle("/{game}/{resource}", readOnly(s.serveResource))
	handle("/{$}", onlyGet) // The Gate serves GET / itself.
	metrics := telemetry.Metrics(s.Metrics)
	handle("/metrics", readOnly(func(w http.ResponseWriter, r *http.Request) error {
		// Metrics describe every game and owner, as the hub's own tools do.
		caller := access.From(r.Context())
		if err := caller.Check(wire.HubGame, "", proto.Read); err != nil {
			log.Refused(audit.Refusal(caller.Name, "/metrics", err))
			return err
		}
		metrics.ServeHTTP(w, r)
		return nil
	}))
	handle("/", func(http.ResponseWriter, *http.Request) error {
		return proto.Errorf(proto.NotFound, "there is no such route; MCP clients connect to /mcp")
	})
	return mux
}

func readOnly(serve route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			return onlyGet(w, r)
		}
		return serve(w, r)
	}
}

func onlyGet(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Allow", "GET, HEAD")
	return proto.Errorf(methodNotAllowed, "this route takes only GET; MCP clients connect to /mcp")
}

func (s *Site) serveResource(w http.ResponseWriter, r *http.Request) error {
	const maxNameBytes = 64 // Names are clipped, since errors and the audit log quote them.
	parameters, err := queryParameters(r)
	if err != nil {
		return err
	}
	game, instance, name := r.PathValue("game"), parameters[wire.InstanceArgument], r.PathValue("resource")
	delete(parameters, wire.InstanceArgument)
	body, err := s.Gateway.Read(r.Context(), plaintext.Clip(game, maxNameBytes), plaintext.Clip(instance, maxNameBytes), plaintext.Clip(name, maxNameBytes), parameters)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, "%s\n", body)
	return nil
}

// queryParameters returns a request's query parameters. It refuses a query that is malformed or
// gives a name twice, where Request.URL.Query would silently drop a part.
func queryParameters(r *http.Request) (map[string]string, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, proto.Errorf(proto.InvalidArguments, "cannot read the query: %w", err)
	}
	parameters := map[string]string{}
	for name, values := range query {
		if len(values) > 1 {
			return nil, proto.Errorf(proto.InvalidArguments, "the parameter %.64q is given %d times; give it once", name, len(values))
		}
		parameters[name] = values[0]
	}
	return parameters, nil
}

// Codes that only HTTP has.
const (
	unauthorized     proto.Code = "unauthorized"
	methodNotAllowed proto.Code = "method_not_allowed"
)

var statuses = map[proto.Code]int{
	unauthorized:           http.StatusUnauthorized,
	methodNotAllowed:       http.StatusMethodNotAllowed,
	proto.InvalidArguments: http.StatusBadRequest,
	proto.Forbidden:        http.StatusForbidden,
	proto.NotFound:         http.StatusNotFound,
	proto.Conflict:         http.StatusConflict,
	proto.Busy:             http.StatusTooManyRequests,
	proto.NotConfigured:    http.StatusServiceUnavailable,
	proto.Unavailable:      http.StatusServiceUnavailable,
	proto.DeadlineExceeded: http.StatusGatewayTimeout,
}

func statusOf(err error) int {
	return cmp.Or(statuses[proto.CodeOf(err)], http.StatusBadGateway)
}

func writeError(w http.ResponseWriter, err error) {
	sharedweb.WriteJSON(w, statusOf(err), struct {
		Error *proto.Error `json:"error"`
	}{&proto.Error{Code: proto.CodeOf(err), Message: err.Error()}})
}
