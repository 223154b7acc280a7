package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
)

const (
	maxTextBytes      = 4 << 10
	maxLastWordsBytes = 16 << 10
	maxSubjectBytes   = 80
	maxMessageBytes   = 400
	clipMark          = " … [clipped]"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// printable returns valid UTF-8 that is safe for a terminal and for PostgreSQL.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, colourCode.ReplaceAllString(text, "")))
}

// clip returns the printable start of text, marked if there was more.
func clip(text string, maxBytes int) string {
	text = printable(text)
	if len(text) <= maxBytes {
		return text
	}
	return plaintext.Clip(text, maxBytes-len(clipMark)) + clipMark
}

// tail returns the printable end of text.
func tail(text string, maxBytes int) string {
	text = printable(text)
	return strings.ToValidUTF8(text[max(0, len(text)-maxBytes):], "")
}

// describeInput shows a tool's arguments as a person would write them: code
// and commands as they are, and anything else as a line for each argument.
func describeInput(input []byte) string {
	d := json.NewDecoder(bytes.NewReader(input))
	var lines []string
	for open, _ := d.Token(); open == json.Delim('{') && d.More(); {
		var value json.RawMessage
		name, err := d.Token()
		if err != nil || d.Decode(&value) != nil {
			break
		}
		if (name == "code" || name == "command") && value[0] == '"' {
			return wire.PlainValue(value)
		}
		lines = append(lines, fmt.Sprint(name, ": ", wire.PlainValue(value)))
	}
	return strings.Join(lines, "\n")
}
