package portal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/plaintext"
)

// spanKind classifies text by whether it could mislead someone who reviews a script.
type spanKind string

// These are the kinds.
const (
	plainText spanKind = "plain"
	// foreignText is visible and outside ASCII, so it may pass for another character.
	foreignText spanKind = "foreign"
	// hiddenText draws nothing, or moves the text around it. Its span holds its code point instead.
	hiddenText spanKind = "hidden"
)

// span is a piece of a line whose characters are of one kind.
type span struct {
	Kind spanKind
	Text string
}

// scriptListing is a script laid out line by line, so that a reviewer sees every character of it.
type scriptListing struct {
	Lines [][]span
	// Hidden and Foreign count the characters of the kinds hiddenText and foreignText.
	Hidden, Foreign int
}

// newListing lays out source. Only a line feed ends a line: the other characters
// that end a JavaScript comment are shown as hidden text.
func newListing(source string) (listing scriptListing) {
	for line := range strings.Lines(source) {
		var spans []span
		for line = strings.TrimSuffix(line, "\n"); line != ""; {
			span, size := firstSpan(line)
			switch span.Kind {
			case hiddenText:
				listing.Hidden++
			case foreignText:
				listing.Foreign++
			}
			spans, line = append(spans, span), line[size:]
		}
		listing.Lines = append(listing.Lines, spans)
	}
	return listing
}

// firstSpan takes a run of plain text, or else one character.
func firstSpan(line string) (first span, size int) {
	if plain := len(line) - len(strings.TrimLeftFunc(line, isPlain)); plain > 0 {
		return span{plainText, line[:plain]}, plain
	}
	r, size := utf8.DecodeRuneInString(line)
	switch {
	case r == utf8.RuneError && size == 1:
		return span{hiddenText, fmt.Sprintf("0x%02X", line[0])}, size
	case isHidden(r):
		return span{hiddenText, fmt.Sprintf("%U", r)}, size
	}
	return span{foreignText, line[:size]}, size
}

func isPlain(r rune) bool { return r == '\t' || ' ' <= r && r <= '~' }

// isHidden reports whether a character draws nothing, or changes how its neighbours are drawn.
func isHidden(r rune) bool {
	const blankBraille = '\u2800'
	// IsInvisible covers the Hangul fillers, which are blank but count as letters, and so are
	// valid in a JavaScript name.
	return plaintext.IsInvisible(r) || r == blankBraille || unicode.IsMark(r)
}
