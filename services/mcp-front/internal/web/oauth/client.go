package oauth

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

const (
	maxNameBytes        = 60
	maxLabelBytes       = 20
	maxRedirectURIBytes = 512
)

// clientMetadata is what an app says of itself, in a registration or a metadata document (RFC 7591).
type clientMetadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	// AuthMethods is where ChatGPT says that it can do without the key that AuthMethod names.
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// client is the part of an app's metadata that Waygate uses.
type client struct {
	Name         string   `json:"n,omitempty"`
	RedirectURIs []string `json:"r"`
}

// newClient makes a name fit to show, and leaves out the redirect URIs that are not allowed. One such
// URI must not refuse the whole app, because Cursor lists a scheme of its own beside two that are.
func newClient(name string, redirectURIs []string) (client, *protocolError) {
	c := client{
		Name:         plaintext.Clip(plaintext.OneLine(name), maxNameBytes),
		RedirectURIs: slices.DeleteFunc(redirectURIs, func(uri string) bool { return !isAllowedRedirect(uri) }),
	}
	if len(c.RedirectURIs) == 0 {
		return c, refuse(invalidRedirectURI, "redirect_uris needs an https URL, or an http URL on localhost, without a fragment")
	}
	return c, nil
}

// isAllowedRedirect accepts only hosts in plain ASCII, so that the consent page shows where a browser really goes.
func isAllowedRedirect(uri string) bool {
	withoutQuery, _, _ := strings.Cut(uri, "?")
	origin, _, ok := config.SplitOrigin(withoutQuery)
	_, err := url.Parse(uri)
	return ok && err == nil && len(uri) <= maxRedirectURIBytes && !strings.Contains(uri, "#") &&
		(strings.HasPrefix(origin, "https:") || config.IsLoopbackURL(origin))
}

// allows reports whether uri is one of the client's redirect URIs. On loopback any port
// is allowed, because a program there takes whichever is free (RFC 8252).
func (c client) allows(uri string) bool {
	return isAllowedRedirect(uri) && slices.ContainsFunc(c.RedirectURIs, func(registered string) bool {
		return uri == registered || config.IsLoopbackURL(uri) && withoutPort(uri) == withoutPort(registered)
	})
}

func withoutPort(uri string) string {
	u, _ := url.Parse(uri) // isAllowedRedirect has parsed it.
	u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	return u.String()
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label returns the short form of an app's name that starts its token's name, such as claude-code.
func label(name string) string {
	short := strings.TrimLeft(notInLabel.ReplaceAllString(strings.ToLower(name), "-"), "-")
	return cmp.Or(strings.TrimRight(short[:min(len(short), maxLabelBytes)], "-"), "app")
}

// findClient returns the app with a client id. Its errors are written for the person at the consent page.
func (s *Server) findClient(ctx context.Context, id string) (client, error) {
	if isDocumentURL(id) {
		c, err := s.documents.get(ctx, id, s.now())
		if err != nil {
			return c, proto.Errorf(proto.InvalidArguments, "Waygate cannot use the app's description at %.200s: %w.", id, err)
		}
		return c, nil
	}
	c, ok := s.registeredClient(id)
	if !ok {
		return c, proto.Errorf(proto.InvalidArguments, "Waygate does not know this app, or its registration has expired. Remove Waygate from the app, and add it again.")
	}
	return c, nil
}
