package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/waygate/waygate/internal/web"
)

// ErrRefused is wrapped by the error for a host that may not be reached. Trying again will not help.
var ErrRefused = errors.New("not allowed")

const (
	dialTimeout = 30 * time.Second
	// attemptTimeout is for one of a name's addresses, so that a dead one leaves time for the next.
	attemptTimeout = 10 * time.Second
)

// Dialer returns a dial function that reaches only public addresses, unless trusted
// lists the host or its address. It suits an http.Transport that has no Proxy.
func Dialer(trusted List) func(ctx context.Context, network, address string) (net.Conn, error) {
	return realNetwork.providerDialer(trusted)
}

// network is the outside world, which tests replace.
type network struct {
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	connect func(ctx context.Context, network, address string) (net.Conn, error)
	// ownAddresses returns this machine's addresses. They are refused even if public, since they
	// can lead to services that a firewall hides.
	ownAddresses func() ([]net.Addr, error)
}

var realNetwork = network{
	resolve:      net.DefaultResolver.LookupNetIP,
	connect:      (&net.Dialer{Timeout: attemptTimeout}).DialContext,
	ownAddresses: net.InterfaceAddrs,
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// providerDialer returns the dial function behind Dialer.
func (n network) providerDialer(trusted List) dialFunc {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		host, port, ok := splitAddress(address)
		if !ok {
			return nil, fmt.Errorf("%.80q is %w: it is not a host and port", address, ErrRefused)
		}
		conn, err := n.dial(ctx, host, port, func(ip netip.Addr) bool {
			return trusted.allows(host, port) || trusted.allows(ip.String(), port)
		})
		if errors.Is(err, ErrRefused) {
			return nil, fmt.Errorf("%w. The operator can add it to RSBOT_PRIVATE_PROVIDERS", err)
		}
		return conn, err
	}
}

// listedDialer reaches listed hosts only. Where a name leads to a private address, that must be listed too.
func (n network) listedDialer(allowed List) dialFunc {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		host, port, ok := splitAddress(address)
		if !ok || !allowed.allows(host, port) {
			// The name is not even resolved, because a DNS query can carry data out.
			return nil, fmt.Errorf("%.80q is %w: it is not in the operator's RSBOT_EGRESS", address, ErrRefused)
		}
		return n.dial(ctx, host, port, func(ip netip.Addr) bool { return allowed.allows(ip.String(), port) })
	}
}

// dial connects to a host, if its address is public or excepted. It resolves the name once, and connects to the
// very address that it checked, so that DNS cannot change the answer in between.
func (n network) dial(ctx context.Context, host string, port uint16, excepted func(netip.Addr) bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ips, err := n.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	own, err := n.ownAddresses()
	if err != nil {
		return nil, fmt.Errorf("listing this machine's addresses: %w", err)
	}
	var failure error
	for _, ip := range ips {
		ip = ip.Unmap()
		if open := web.IsPublic(ip) && !web.IsAmong(own, ip); !open && !excepted(ip) {
			continue
		}
		conn, err := n.connect(ctx, "tcp", netip.AddrPortFrom(ip, port).String())
		if err == nil {
			return conn, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, cmp.Or(failure, fmt.Errorf("port %d of %s is %w: its address is private, or this machine's own", port, host, ErrRefused))
}
