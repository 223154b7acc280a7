package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// TrustedProxies are the addresses of the reverse proxies whose X-Forwarded-For header is believed.
type TrustedProxies []netip.Prefix

// ParseTrustedProxies reads addresses and CIDR ranges.
func ParseTrustedProxies(entries []string) (TrustedProxies, error) {
	var proxies TrustedProxies
	for _, entry := range entries {
		prefix, err := netip.ParsePrefix(entry)
		if addr, notAddr := netip.ParseAddr(entry); notAddr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%.60q is neither an IP address nor a range such as 172.16.0.0/12", entry)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// ClientAddress returns the address of whoever sent r, as a key for a RateLimiter. That is the
// nearest address that is not a trusted proxy's, since the client may have made up any beyond it.
func (p TrustedProxies) ClientAddress(r *http.Request) string {
	visitor := parseHop(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		sender := parseHop(strings.TrimSpace(hop))
		if !p.contains(visitor) || !sender.IsValid() {
			break
		}
		visitor = sender
	}
	if visitor.Is6() {
		// An IPv6 client is keyed by its /64, because one subscriber has that whole range.
		return netip.PrefixFrom(visitor, 64).Masked().String()
	}
	return visitor.String()
}

// Sent reports whether r came straight from one of the proxies.
func (p TrustedProxies) Sent(r *http.Request) bool { return p.contains(parseHop(r.RemoteAddr)) }

func (p TrustedProxies) contains(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// parseHop reads an address with or without a port. It returns the zero Addr for anything else.
func parseHop(text string) netip.Addr {
	addr, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
