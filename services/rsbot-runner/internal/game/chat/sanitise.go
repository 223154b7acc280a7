// Package chat filters an agent's chat with other players. It cleans what they say, keeps it for
// the next prompt, and checks what the agent says.
package chat

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	// maxLine and maxName are the game's own limits, in characters.
	maxLine = 400
	maxName = 12
)

var (
	colourCode = regexp.MustCompile(`@\w+@`)
	// label matches what could pass for a turn in a conversation, or for a line that the runner reads.
	label   = regexp.MustCompile(`(?i)\b(system|assistant|human|user|owner|operator|waygate|status|goal) *:+`)
	heading = regexp.MustCompile(`##+`)
)

// Sanitise returns a player's words as one line of plain text that cannot pass for markup or for
// part of a prompt. It cannot tell what the words mean: they remain untrusted.
func Sanitise(text string) string {
	text = strings.Map(plain, text)
	text = colourCode.ReplaceAllString(text, " ")
	text = label.ReplaceAllString(text, "$1 -")
	text = heading.ReplaceAllString(text, "#")
	return tidy(text, maxLine)
}

// plain maps a character to one that the game can show, and that cannot delimit part of a prompt.
func plain(r rune) rune {
	switch {
	case r == '<' || r == '[' || r == '{':
		return '('
	case r == '>' || r == ']' || r == '}':
		return ')'
	case r == '`':
		return '\''
	case ' ' <= r && r <= '~', r == '£':
		return r
	case unicode.In(r, unicode.Cf, unicode.Mn):
		return -1
	}
	return ' '
}

// SanitiseName removes from a player's name the characters that a name cannot have.
func SanitiseName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '_' {
			return r
		}
		return ' '
	}, colourCode.ReplaceAllString(name, ""))
	return tidy(name, maxName)
}

// Account returns the canonical form of a player's name, as the game computes it: lower case, with
// underscores between words.
func Account(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) })
	return strings.Join(words, "_")
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// tidy leaves single spaces between words, and at most limit characters.
func tidy(text string, limit int) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	return strings.TrimSpace(string(letters[:min(len(letters), limit)]))
}
