package testenv

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// FreePort returns a TCP port of 127.0.0.1 that no other test takes until this
// one ends, even while nothing listens on it. Port 0 makes no such promise, so
// use this for a server that is stopped while its clients go on.
func FreePort(tb testing.TB) uint16 {
	tb.Helper()
	const first, count = 10000, 15000 // These are below the system's ephemeral ports.
	for range 1000 {
		addr := netip.AddrPortFrom(loopback, first+rand.N[uint16](count))
		// Holding the same number in UDP reserves it against tests in any process.
		reservation, err := net.ListenPacket("udp", addr.String())
		if err != nil {
			continue
		}
		tb.Cleanup(func() { reservation.Close() })
		if listener, err := net.Listen("tcp", addr.String()); err == nil {
			listener.Close()
			return addr.Port()
		}
	}
	tb.Fatal("no port is free")
	return 0
}

// FreeAddr is FreePort, as host:port.
func FreeAddr(tb testing.TB) string {
	tb.Helper()
	return netip.AddrPortFrom(loopback, FreePort(tb)).String()
}
