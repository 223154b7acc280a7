package chat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	// pieceLength is how many consecutive letters and digits of a secret count as a leak.
	pieceLength = 10
	// shortestSecret is the length below which a secret is ignored, so that a placeholder key such
	// as "none" does not forbid a common word.
	shortestSecret = 6
)

var keyShape = regexp.MustCompile(`(?i)\bsk-[a-z0-9_-]{20,}`)

// pieces cuts a secret into pieces, starting from its end. They must not overlap: if they did, an agent that knows
// how a key begins could learn the rest from refusals, a character at a time.
func pieces(secret string) []string {
	rest := avatar.Alphanumerics(secret)
	if shortestSecret <= len(rest) && len(rest) < pieceLength {
		return []string{rest}
	}
	var found []string
	for end := len(rest); end >= pieceLength; end -= pieceLength {
		found = append(found, rest[end-pieceLength:end])
	}
	return found
}

// leaksSecret reports whether text holds a piece of a secret, or completes one that began in before. It compares
// only letters and digits, which are what survives the game's chat.
func leaksSecret(before, text string, secrets []string) bool {
	if keyShape.MatchString(text) {
		return true
	}
	// The text is checked with and without its colour codes, because they are hidden on screen but
	// visible to a program that reads the raw line.
	for _, codes := range []string{"$0", ""} {
		earlier := avatar.Alphanumerics(colourCode.ReplaceAllString(before, codes))
		now := avatar.Alphanumerics(colourCode.ReplaceAllString(text, codes))
		completes := func(piece string) bool {
			return strings.Contains(earlier[max(0, len(earlier)-len(piece)+1):]+now, piece)
		}
		for _, secret := range secrets {
			if slices.ContainsFunc(pieces(secret), completes) {
				return true
			}
		}
	}
	return false
}
