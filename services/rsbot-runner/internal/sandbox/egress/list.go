// Package egress limits which hosts can be reached on an avatar's or an owner's behalf. Proxy is a sandbox's way
// to the hosts that the operator lists. Dialer keeps the model servers that owners name off private addresses.
package egress

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// List is the hosts that the operator allows. The zero List allows none.
type List struct{ rules []rule }

// rule is one entry of a List.
type rule struct {
	host string
	// below is true for an entry *.host, which matches the subdomains of host but not host itself.
	below bool
	// port is zero for 443 and 80.
	port uint16
}

// hostName matches a DNS name. The last label starts with a letter, so that no odd spelling of an address passes
// for a name.
var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}$`)
})

const maxHostBytes = 253

// ParseList reads entries of the forms host, host:port, *.domain and *.domain:port.
// A host is a name or an address. Without a port, an entry covers 443 and 80.
func ParseList(entries []string) (List, error) {
	var list List
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		r, ok := parseRule(entry)
		if !ok {
			return List{}, fmt.Errorf("%.80q is not a host: write example.com, example.com:8443 or *.example.com, "+
				"with no scheme or path, and commas between entries", entry)
		}
		list.rules = append(list.rules, r)
	}
	return list, nil
}

func parseRule(entry string) (r rule, ok bool) {
	entry, r.below = strings.CutPrefix(entry, "*.")
	if _, _, err := net.SplitHostPort(entry); err == nil {
		r.host, r.port, ok = splitAddress(entry)
	} else {
		r.host, ok = canonicalHost(strings.TrimSuffix(strings.TrimPrefix(entry, "["), "]"))
	}
	return r, ok && (!r.below || hostName().MatchString(r.host))
}

func splitAddress(address string) (host string, port uint16, ok bool) {
	host, portText, splitErr := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	host, ok = canonicalHost(host)
	return host, uint16(number), ok && cmp.Or(splitErr, portErr) == nil && number != 0
}

func canonicalHost(host string) (string, bool) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String(), ip.Zone() == ""
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host, len(host) <= maxHostBytes && hostName().MatchString(host)
}

// allows reports whether the list has a host, which must be in its canonical form, with that port.
func (l List) allows(host string, port uint16) bool {
	return slices.ContainsFunc(l.rules, func(r rule) bool {
		portFits := r.port == port || r.port == 0 && (port == 443 || port == 80)
		if r.below {
			return portFits && strings.HasSuffix(host, "."+r.host)
		}
		return portFits && host == r.host
	})
}
