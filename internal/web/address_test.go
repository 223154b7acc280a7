package web

import (
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyTheOpenInternetIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "11.0.0.1 172.32.0.1 100.128.0.1 ::ffff:11.0.0.1 2600::1 64:ff9b::11.0.0.1",
		false: `0.0.0.0 0.1.2.3 127.0.0.2 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
			:: ::1 ::10.0.0.1 ::ffff:127.0.0.1 fe80::1 fec0::1 fd00::1 ff02::1 2600::1%eth0 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: public should be %v", address, want)
			}
		}
	}
}
