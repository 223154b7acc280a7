// Package oauth is the front's OAuth 2.1 authorization server, through which hosted apps such as claude.ai connect.
//
// An app reads the metadata, identifies itself by a metadata document or by registering, and sends its
// user to the consent page. It exchanges the code from that page for tokens, which package access keeps.
// Every client is public: it has no secret, and proves with PKCE that it asked for the code.
package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// AuthorizePath is the consent page. The gate serves it, because it needs a signed-in visitor.
const AuthorizePath = "/-/oauth/authorize"

const (
	tokenPath    = "/-/oauth/token"
	registerPath = "/-/oauth/register"
	revokePath   = "/-/oauth/revoke"

	// maxBodyBytes is the size of the largest request, and of the largest metadata document.
	maxBodyBytes = 16 << 10
)

// Patterns are the routes that a Server serves. They take no cookie and no token, so any site may call them.
var Patterns = []string{wellKnown, tokenPath, registerPath, revokePath}

// Config holds the dependencies of a Server.
type Config struct {
	// Issuer is WAYGATE_PUBLIC_URL. No URL in an answer comes from a request's Host.
	Issuer string
	Apps   *access.AppStore
	// Bucket keeps the authorization codes.
	Bucket jetstream.KeyValue
	Audit  *audit.Log
	Logger *slog.Logger
}

// Server answers apps' requests. It is safe for concurrent use.
type Server struct {
	Config
	mux           *http.ServeMux
	codes         hubstore.Records[pendingConsent]
	documents     *documents
	registrations *web.RateLimiter
	now           func() time.Time
}

// New returns a server.
func New(cfg Config) *Server {
	s := &Server{
		Config: cfg, mux: http.NewServeMux(), now: time.Now,
		documents:     newDocuments(config.IsLoopbackURL(cfg.Issuer)),
		registrations: web.NewRateLimiter(registrationBurst, registrationInterval),
	}
	s.codes = hubstore.Records[pendingConsent]{
		Bucket: cfg.Bucket, Prefix: "code.", Version: pendingConsentVersion,
		Now: func() time.Time { return s.now() }, Expires: func(c pendingConsent) time.Time { return c.Expires },
	}
	s.handle("GET "+serverMetadataPath, http.StatusOK, s.serverMetadata)
	s.handle("GET "+resourceMetadataPath, http.StatusOK, s.resourceMetadata)
	s.handle("GET "+resourceMetadataPath+"/", http.StatusOK, s.resourceMetadata)
	s.handle("POST "+registerPath, http.StatusCreated, s.register)
	s.handle("POST "+tokenPath, http.StatusOK, s.token)
	s.handle("POST "+revokePath, http.StatusOK, s.revoke)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// handle adds a route whose answer or error is written as JSON.
func (s *Server) handle(pattern string, success int, serve func(*http.Request) (any, error)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		status := success
		answer, err := serve(r)
		if err != nil {
			refusal := s.refusal(r, err)
			status, answer = cmp.Or(statuses[refusal.Code], http.StatusBadRequest), refusal
		}
		web.WriteJSON(w, status, answer)
	})
}

// refusal returns what a client is told of an error, and records it.
func (s *Server) refusal(r *http.Request, err error) *protocolError {
	refusal, known := errors.AsType[*protocolError](err)
	if !known {
		s.Logger.Warn("cannot answer an OAuth request", "route", r.URL.Path, "error", err)
		return &protocolError{temporarilyUnavailable, "Waygate cannot reach its storage; try again shortly"}
	}
	if refusal.Code != notFound {
		s.Audit.Refused(audit.Refusal("address:"+homeNetworks.ClientAddress(r), r.URL.Path, proto.Errorf(proto.Forbidden, "%w", refusal)))
	}
	return refusal
}

// homeNetworks are where a reverse proxy or a tunnel connects from. Trusting them for X-Forwarded-For gives
// each stranger a rate limit of their own, with no setting. Nothing else depends on that header.
var homeNetworks, _ = web.ParseTrustedProxies([]string{"127.0.0.0/8", "::1", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"})

// errorCode is one of OAuth's error codes.
type errorCode string

const (
	accessDenied            errorCode = "access_denied"
	invalidClient           errorCode = "invalid_client"
	invalidClientMetadata   errorCode = "invalid_client_metadata"
	invalidGrant            errorCode = "invalid_grant"
	invalidRedirectURI      errorCode = "invalid_redirect_uri"
	invalidRequest          errorCode = "invalid_request"
	invalidTarget           errorCode = "invalid_target"
	notFound                errorCode = "not_found"
	temporarilyUnavailable  errorCode = "temporarily_unavailable"
	tooManyRequests         errorCode = "too_many_requests"
	unsupportedGrantType    errorCode = "unsupported_grant_type"
	unsupportedResponseType errorCode = "unsupported_response_type"
)

// protocolError is an error in OAuth's own form, which clients act on.
type protocolError struct {
	Code        errorCode `json:"error"`
	Description string    `json:"error_description"`
}

func refuse(code errorCode, format string, args ...any) *protocolError {
	return &protocolError{code, fmt.Sprintf(format, args...)}
}

func (e *protocolError) Error() string { return string(e.Code) + ": " + e.Description }

// statuses has the HTTP status of each code that is not answered with 400.
var statuses = map[errorCode]int{
	invalidClient:          http.StatusUnauthorized,
	notFound:               http.StatusNotFound,
	tooManyRequests:        http.StatusTooManyRequests,
	temporarilyUnavailable: http.StatusServiceUnavailable,
}

// checkOnce refuses a parameter that is given twice, since two readers might each take a different value.
func checkOnce(parameters url.Values) *protocolError {
	for name, values := range parameters {
		if len(values) > 1 {
			return refuse(invalidRequest, "the parameter %.40s is given more than once", url.QueryEscape(name))
		}
	}
	return nil
}
