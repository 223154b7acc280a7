// Package plaintext cuts, tidies and searches text that comes from outside, such as a player's words or a server's reply.
package plaintext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip cuts s to at most maxBytes, between characters.
func Clip(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	for maxBytes > 0 && !utf8.RuneStart(s[maxBytes]) {
		maxBytes--
	}
	return s[:maxBytes]
}

// Shorten is Clip, but it adds mark to a text that it has cut.
func Shorten(text string, maxBytes int, mark string) string {
	if len(text) <= maxBytes {
		return text
	}
	return Clip(text, maxBytes) + mark
}

// OneLine returns text as one line of printable characters, with single spaces between its words.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// IsInvisible reports whether a character draws nothing, breaks the line, or reorders the text around it.
func IsInvisible(r rune) bool {
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// ContainsAny reports whether text contains any of the phrases.
func ContainsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
