package config

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

var publicHost = regexp.MustCompile(`^[a-z0-9._:-]+$`)

// PublicURL returns WAYGATE_PUBLIC_URL as an origin, such as https://games.example.org, or ""
// if it is unset. Every spelling gives the same text, because OAuth clients compare it exactly.
func (s Settings) PublicURL() (string, error) {
	setting := strings.TrimSpace(s["WAYGATE_PUBLIC_URL"])
	if setting == "" {
		return "", nil
	}
	origin, path, ok := SplitOrigin(setting)
	problem := ""
	switch path = strings.TrimRight(path, "/"); {
	case !ok:
		problem = "use an address such as https://games.example.org"
	case path != "" && path != "/mcp": // People paste the address that their app has.
		problem = "Waygate needs a host name of its own, so leave out the path"
	case strings.HasPrefix(origin, "http:") && !IsLoopbackURL(origin):
		problem = "signing in needs https://, unless the address is localhost"
	default:
		return origin, nil
	}
	return "", Invalid("WAYGATE_PUBLIC_URL", setting, problem)
}

// ParseWebURL parses an address, and reports whether it is an HTTP or HTTPS URL. Its host name may be
// empty, as in http://:80.
func ParseWebURL(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// SplitOrigin splits an HTTP or HTTPS URL into its origin and its path. The origin is in lower case, and
// has no default port, as a browser writes it. ok is false for a URL with a user, a query or a fragment.
func SplitOrigin(address string) (origin, path string, ok bool) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || strings.ContainsAny(address, "?#") {
		return "", "", false
	}
	defaultPort, known := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), defaultPort), ":")
	return u.Scheme + "://" + host, u.Path, known && publicHost.MatchString(strings.ToLower(u.Hostname()))
}

// IsLoopbackURL reports whether a URL's host is localhost or a loopback address.
func IsLoopbackURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && IsLoopback(u.Hostname())
}

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
