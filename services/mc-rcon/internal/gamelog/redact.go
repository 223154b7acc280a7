package gamelog

import (
	"net/netip"
	"regexp"
	"strings"
)

// addressShapes match what may be an IPv4 and an IPv6 address. IPv4 comes first, because an IPv6
// address may end in one.
var addressShapes = []*regexp.Regexp{
	regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}`),
	regexp.MustCompile(`(?i)\b[0-9a-f]{1,4}(?:::?[0-9a-f]{1,4}){1,7}(?:::)?`),
}

// WithoutAddresses replaces each IP address in a text, such as a chat message or an exception.
func WithoutAddresses(text string) string {
	if strings.Count(text, ".") < 3 && strings.Count(text, ":") < 2 {
		return text
	}
	for _, shape := range addressShapes {
		text = shape.ReplaceAllStringFunc(text, func(match string) string {
			if _, err := netip.ParseAddr(match); err != nil || !strings.ContainsAny(match, "0123456789") {
				return match
			}
			return "[address]"
		})
	}
	return text
}
