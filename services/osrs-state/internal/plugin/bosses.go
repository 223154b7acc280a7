package plugin

import (
	"cmp"
	"strings"
	"unicode"
)

// chatNames gives the game's name of each boss that chat calls something else. Both are in the form of BossKey.
var chatNames = map[string]string{
	"barrowschests": "barrows", "lunarchest": "moonsofperil", "lunarchests": "moonsofperil",
	"tombsofamascutexpertmode": "tombsofamascutexpert", "guardiansoftherift": "riftsclosed",
}

// BossKey returns the form in which bosses' names are compared. Sources differ in case, in punctuation and in a
// leading "The".
func BossKey(name string) string {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "the "))
	return cmp.Or(chatNames[key], key)
}
