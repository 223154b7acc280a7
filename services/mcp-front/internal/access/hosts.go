package access

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
)

var hostName = regexp.MustCompile(`^[a-z0-9._:-]+$`)

// Hosts checks a request's Host and Origin, so that other sites' pages cannot use the front. Such a
// page sends its own Origin. With DNS rebinding, where it has pointed its own name at this machine,
// it sends that name as the Host.
type Hosts struct {
	// proxies are the names in WAYGATE_HOSTS.
	proxies []string
	// machine holds this machine's names, when the front listens beyond loopback.
	machine  []string
	loopback bool
	// publicURL is WAYGATE_PUBLIC_URL, and publicName its host name.
	publicURL, publicName string
}

// NewHosts returns the rules for a front that listens on loopback or beyond it.
// Each name may be written as a URL or with a port. publicURL is from config.Settings.PublicURL, and may be empty.
func NewHosts(names []string, publicURL string, loopback bool) (Hosts, error) {
	_, publicHost, _ := strings.Cut(publicURL, "://")
	h := Hosts{loopback: loopback, publicURL: publicURL, publicName: nameOf(publicHost)}
	for _, entry := range names {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		authority := entry
		if u, err := url.Parse(entry); err == nil && u.Host != "" {
			authority = u.Host
		}
		name := nameOf(authority)
		if !hostName.MatchString(name) {
			return Hosts{}, fmt.Errorf("setting WAYGATE_HOSTS has %q, which is not a host name: list names such as waygate.example.org, with commas between", entry)
		}
		h.proxies = append(h.proxies, name)
	}
	if own, err := os.Hostname(); err == nil && !loopback {
		h.machine = []string{nameOf(own), nameOf(own) + ".local"}
	}
	return h, nil
}

// PublicURL returns the origin at which the front is reached from outside, or "" if it has none.
func (h Hosts) PublicURL() string { return h.publicURL }

// Private reports whether only programs on this machine can reach the front.
func (h Hosts) Private() bool { return h.loopback && len(h.proxies) == 0 && h.publicURL == "" }

// Check returns why a request's Host or Origin is refused.
func (h Hosts) Check(r *http.Request) error { return cmp.Or(h.CheckHost(r), h.CheckOrigin(r)) }

// CheckHost returns why a request's Host is refused.
func (h Hosts) CheckHost(r *http.Request) error {
	if name := nameOf(r.Host); !h.allows(name) {
		return fmt.Errorf("this Waygate does not answer to the host name %.80q; to allow it, add it to WAYGATE_HOSTS", name)
	}
	return nil
}

// CheckOrigin returns an error if a page of another site has sent a request.
func (h Hosts) CheckOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if origin != "" && !h.sameSite(origin, r.Host) {
		return fmt.Errorf("web pages at %.80q may not use this Waygate; connect with an MCP client instead", origin)
	}
	return nil
}

func (h Hosts) allows(name string) bool {
	// A front that listens beyond loopback allows any IP address as the Host, because DNS rebinding
	// needs a name.
	_, notAddress := netip.ParseAddr(name)
	return config.IsLoopback(name) || notAddress == nil && !h.loopback || slices.Contains(h.proxies, name) || slices.Contains(h.machine, name) ||
		h.publicURL != "" && name == h.publicName
}

func (h Hosts) sameSite(origin, host string) bool {
	from, err := url.Parse(origin)
	if err != nil || from.Host == "" {
		return false
	}
	to := url.URL{Host: host}
	return strings.EqualFold(from.Host, host) || origin == h.publicURL ||
		slices.Contains(h.proxies, nameOf(from.Host)) ||
		config.IsLoopback(nameOf(from.Host)) && config.IsLoopback(nameOf(host)) && from.Port() == to.Port()
}

// Proxied reports whether a request says that it came through a reverse proxy.
func Proxied(r *http.Request) bool {
	return slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"}, func(header string) bool {
		return r.Header.Get(header) != ""
	})
}

func nameOf(authority string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: authority}).Hostname()), ".")
}
