package oauth

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	wellKnown            = "/.well-known/"
	serverMetadataPath   = wellKnown + "oauth-authorization-server"
	resourceMetadataPath = wellKnown + "oauth-protected-resource"

	mcpPath = "/mcp"

	// These are the only values of their parameters that Waygate supports.
	responseTypeCode = "code"
	authMethodNone   = "none"
	challengeS256    = "S256"
	grantCode        = "authorization_code"
	grantRefresh     = "refresh_token"
)

// roles are the scopes. The person chooses one on the consent page, whichever the app has asked for.
var roles = []proto.Role{proto.Read, proto.Write, proto.Admin}

// RolesWithin returns the roles that someone with a role holds, lowest first.
func RolesWithin(role proto.Role) (held []proto.Role) {
	for _, other := range roles {
		if role.Allows(other) {
			held = append(held, other)
		}
	}
	return held
}

// serverMetadata answers as RFC 8414 describes.
func (s *Server) serverMetadata(*http.Request) (any, error) {
	return struct {
		Issuer                string       `json:"issuer"`
		AuthorizationEndpoint string       `json:"authorization_endpoint"`
		TokenEndpoint         string       `json:"token_endpoint"`
		RegistrationEndpoint  string       `json:"registration_endpoint"`
		RevocationEndpoint    string       `json:"revocation_endpoint"`
		Scopes                []proto.Role `json:"scopes_supported"`
		ResponseTypes         []string     `json:"response_types_supported"`
		ResponseModes         []string     `json:"response_modes_supported"`
		GrantTypes            []string     `json:"grant_types_supported"`
		TokenAuthMethods      []string     `json:"token_endpoint_auth_methods_supported"`
		RevocationAuthMethods []string     `json:"revocation_endpoint_auth_methods_supported"`
		ChallengeMethods      []string     `json:"code_challenge_methods_supported"`
		MetadataDocuments     bool         `json:"client_id_metadata_document_supported"`
		IssuerInResponse      bool         `json:"authorization_response_iss_parameter_supported"`
	}{
		Issuer: s.Issuer, AuthorizationEndpoint: s.Issuer + AuthorizePath, TokenEndpoint: s.Issuer + tokenPath,
		RegistrationEndpoint: s.Issuer + registerPath, RevocationEndpoint: s.Issuer + revokePath,
		Scopes: roles, ResponseTypes: []string{responseTypeCode}, ResponseModes: []string{"query"}, GrantTypes: []string{grantCode, grantRefresh},
		TokenAuthMethods: []string{authMethodNone}, RevocationAuthMethods: []string{authMethodNone}, ChallengeMethods: []string{challengeS256},
		MetadataDocuments: true, IssuerInResponse: true,
	}, nil
}

// resourceMetadata answers as RFC 9728 describes. It names the resource exactly as it was asked for, because
// clients compare that with the URL that they were given. It answers for any game, so it gives away no names.
func (s *Server) resourceMetadata(r *http.Request) (any, error) {
	path := strings.TrimPrefix(r.URL.Path, resourceMetadataPath)
	if _, ok := gameOfEndpoint(path); !ok && path != "" && path != "/" {
		return nil, refuse(notFound, "the MCP endpoints are /mcp and /mcp/GAME")
	}
	return struct {
		Resource             string       `json:"resource"`
		Name                 string       `json:"resource_name"`
		AuthorizationServers []string     `json:"authorization_servers"`
		Scopes               []proto.Role `json:"scopes_supported"`
		BearerMethods        []string     `json:"bearer_methods_supported"`
	}{s.Issuer + path, "Waygate", []string{s.Issuer}, roles, []string{"header"}}, nil
}

// gameOfEndpoint returns the game of an MCP endpoint's path, which is empty for the endpoint of all games.
func gameOfEndpoint(path string) (game string, ok bool) {
	if path = strings.TrimSuffix(path, "/"); path == mcpPath {
		return "", true
	}
	game, ok = strings.CutPrefix(path, mcpPath+"/")
	return game, ok && wire.CheckGame(game) == nil
}

// parseResource returns the URL that tokens for a resource parameter are bound to, and its game if it
// has one. No resource, or the bare issuer, means the endpoint of all games.
func (s *Server) parseResource(resource string) (canonical, game string, refusal *protocolError) {
	origin, path, ok := config.SplitOrigin(resource)
	if path = strings.TrimSuffix(path, "/"); resource == "" || ok && origin == s.Issuer && path == "" {
		return s.Issuer + mcpPath, "", nil
	}
	game, isEndpoint := gameOfEndpoint(path)
	if !ok || origin != s.Issuer || !isEndpoint {
		return "", "", refuse(invalidTarget, "the resource must be %s%s, or that with /GAME after it", s.Issuer, mcpPath)
	}
	return s.Issuer + strings.TrimSuffix(path, "/"), game, nil
}

// Challenge returns the parameters of a WWW-Authenticate header that send a client from an
// MCP endpoint to its metadata. It returns "" for any other path.
func (s *Server) Challenge(path string) string {
	if _, ok := gameOfEndpoint(path); !ok {
		return ""
	}
	return fmt.Sprintf(`resource_metadata=%q, scope=%q`, s.Issuer+resourceMetadataPath+path, proto.Read)
}
