package web

import (
	"net"
	"net/netip"
	"slices"
)

// IsAmong reports whether ip is one of this machine's addresses. For IPv6 the whole subnet counts, because a home
// network's addresses there are global.
func IsAmong(own []net.Addr, ip netip.Addr) bool {
	return slices.ContainsFunc(own, func(address net.Addr) bool {
		subnet, err := netip.ParsePrefix(address.String())
		return err == nil && (subnet.Addr() == ip || ip.Is6() && subnet.Contains(ip))
	})
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 addresses end in the IPv4 address that they lead to.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	// special lists the reserved ranges that are not public, although netip counts them as global unicast.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // Carrier NAT and Tailscale.
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services.
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // Teredo among others.
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4
		netip.MustParsePrefix("3fff::/20"),
	}
)

// IsPublic reports whether ip belongs to the open internet.
func IsPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || ip.Is6() && !globalIPv6.Contains(ip) {
		return false
	}
	return !slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(ip) })
}
