package gamelog

import (
	"net/netip"
	"regexp"
	"strings"
)

// addressLike matches what may be an IPv4 or an IPv6 address.
var addressLike = regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}|(?i:[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7})`)

// WithoutAddresses replaces each IP address in a text, such as a chat message or an exception.
func WithoutAddresses(text string) string {
	if strings.Count(text, ".") < 3 && strings.Count(text, ":") < 2 {
		return text
	}
	return addressLike.ReplaceAllStringFunc(text, func(match string) string {
		if _, err := netip.ParseAddr(match); err != nil || !strings.ContainsAny(match, "0123456789") {
			return match
		}
		return "[address]"
	})
}
