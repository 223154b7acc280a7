package oauth

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// A registration is not stored, but encoded in the client id. Strangers therefore cannot fill
// storage or push out a real app. The id needs no signature, because anything that could be forged
// could also be registered.
const (
	registrationPrefix = "wgc_"
	maxClientIDBytes   = 1500

	// registrationLifetime is how long a client id works while no connected app has it.
	registrationLifetime = 7 * 24 * time.Hour
	// maxClockSkew is how far another front's clock may be ahead.
	maxClockSkew = 5 * time.Minute

	// Each address may register a burst of times, and then once in each interval.
	registrationBurst    = 30
	registrationInterval = 10 * time.Second
)

// registration is what a client id holds. Its keys are short, because the id goes into URLs.
type registration struct {
	client
	// IssuedAt is in seconds since 1970.
	IssuedAt int64 `json:"t"`
	// Nonce tells apart two registrations that are otherwise the same.
	Nonce string `json:"x"`
}

// register answers a dynamic client registration (RFC 7591). Whatever grants and
// authentication the app asks for, the answer tells it which it gets.
func (s *Server) register(r *http.Request) (any, error) {
	if !s.registrations.Allow(homeNetworks.ClientAddress(r)) {
		return nil, refuse(tooManyRequests, "this address has registered too often; try again in a minute")
	}
	var asked clientMetadata
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		return nil, refuse(invalidClientMetadata, "the body must be a JSON object of client metadata, of at most %d KiB", maxBodyBytes>>10)
	}
	c, refusal := newClient(asked.Name, asked.RedirectURIs)
	if refusal != nil {
		return nil, refusal
	}
	issuedAt := s.now().Unix()
	data, _ := json.Marshal(registration{c, issuedAt, rand.Text()[:8]}) // Strings and numbers always encode.
	id := registrationPrefix + base64.RawURLEncoding.EncodeToString(data)
	if len(id) > maxClientIDBytes {
		return nil, refuse(invalidClientMetadata, "redirect_uris is too long; together they may have about 1,000 characters")
	}
	return struct {
		ID            string   `json:"client_id"`
		IssuedAt      int64    `json:"client_id_issued_at"`
		Name          string   `json:"client_name,omitempty"`
		RedirectURIs  []string `json:"redirect_uris"`
		AuthMethod    string   `json:"token_endpoint_auth_method"`
		GrantTypes    []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
	}{id, issuedAt, c.Name, c.RedirectURIs, authMethodNone, []string{grantCode, grantRefresh}, []string{responseTypeCode}}, nil
}

// registeredClient returns the app that a client id describes, unless the id is malformed or has expired.
func (s *Server) registeredClient(id string) (client, bool) {
	encoded, ok := strings.CutPrefix(id, registrationPrefix)
	if !ok || len(id) > maxClientIDBytes {
		return client{}, false
	}
	var found registration
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(data, &found) != nil {
		return client{}, false
	}
	if age := s.now().Sub(time.Unix(found.IssuedAt, 0)); (age > registrationLifetime || age < -maxClockSkew) && !s.Apps.HasClient(id) {
		return client{}, false
	}
	c, refusal := newClient(found.Name, found.RedirectURIs) // The id has come from outside, so it is checked again.
	return c, refusal == nil
}
