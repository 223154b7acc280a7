// Package chat deals with Minecraft's chat: it picks the questions out of a server's chat
// events, and turns an answer into lines that chat can show.
package chat

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/plaintext"
)

const (
	// tag starts every line of the agent's, so that none can pass for a player's or the server's.
	tag = "[AI"
	// maxMessage is the size of the longest message, in bytes. It is within send_message's limit.
	maxMessage = 16_000
	// maxLines is the most lines of one answer. The game's chat window keeps no more.
	maxLines = 100
)

// Question returns what follows the prefix, which may be in any letter case. A prefix that ends in
// a Latin letter or a digit must be followed by a space, so that "ai" does not match "aim higher".
// The setting cannot be relied on for that, because .env files lose a trailing space.
func Question(line, prefix string) (string, bool) {
	word := strings.TrimSpace(prefix)
	line = strings.TrimSpace(line)
	end := 0
	for range utf8.RuneCountInString(word) {
		_, size := utf8.DecodeRuneInString(line[end:])
		end += size
	}
	if !strings.EqualFold(line[:end], word) || isOwn(line) {
		return "", false
	}
	last, _ := utf8.DecodeLastRuneInString(prefix)
	next, _ := utf8.DecodeRuneInString(line[end:])
	if (unicode.IsSpace(last) || unicode.In(last, unicode.Latin, unicode.Digit)) && !unicode.IsSpace(next) {
		return "", false
	}
	question := strings.TrimSpace(line[end:])
	return question, question != ""
}

// isOwn recognises the agent's lines, should a relay put them back into chat.
func isOwn(line string) bool {
	return strings.HasPrefix(line, tag+"] ") || strings.HasPrefix(line, tag+" to ")
}

// Messages returns the texts to send for plain lines that are meant for a player.
func Messages(to string, lines []string) []string {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1:maxLines-1], strings.Join(lines[maxLines-1:], " "))
	}
	var messages []string
	opening := tag + " to " + to + "] "
	for _, line := range lines {
		for line != "" {
			part := plaintext.Clip(line, maxMessage-len(opening))
			if last := len(messages) - 1; last >= 0 && len(messages[last])+1+len(opening)+len(part) <= maxMessage {
				messages[last] += "\n" + opening + part
			} else {
				messages = append(messages, opening+part)
			}
			line, opening = line[len(part):], tag+"] "
		}
	}
	return messages
}
