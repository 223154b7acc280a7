package plugin

import (
	"strings"
	"unicode"
)

// BossKey returns the form in which bosses' names are compared. Sources differ in case, in punctuation and in a
// leading "The".
func BossKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "the "))
}
