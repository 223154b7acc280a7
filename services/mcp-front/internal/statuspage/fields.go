package statuspage

import (
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
)

const (
	maxFields     = 8
	maxLabelBytes = 40
	maxValueBytes = 300
)

type field struct{ Label, Value string }

// fieldsOf lays out an event's data in its own order, without knowing its game.
// It counts the fields that did not fit.
func fieldsOf(data json.RawMessage) (fields []field, omitted int) {
	for name, value := range wire.Members(data) {
		if name == "" { // The data is a list.
			return nil, 0
		}
		switch text := textOf(value); {
		case text == "":
		case len(fields) == maxFields:
			omitted++
		default:
			fields = append(fields, field{plaintext.Clip(words(wire.PlainValue([]byte(name))), maxLabelBytes), plaintext.Clip(text, maxValueBytes)})
		}
	}
	return fields, omitted
}

// textOf returns a JSON value as text. It returns "" for booleans and timestamps, which would
// clutter the list.
func textOf(value json.RawMessage) string {
	if literal := string(value); literal == "true" || literal == "false" {
		return ""
	}
	text := wire.PlainValue(value)
	if _, err := time.Parse(time.RFC3339, text); err == nil {
		return ""
	}
	return text
}

// words turns level_up and previousLevel into "level up" and "previous level".
func words(name string) string {
	var out strings.Builder
	var previous rune
	for _, r := range strings.NewReplacer("_", " ", "-", " ").Replace(name) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return out.String()
}
