package statuspage

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
	"unicode"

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
	decoder := json.NewDecoder(bytes.NewReader(data))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return nil, 0
	}
	for decoder.More() {
		token, _ := decoder.Token()
		name, isName := token.(string)
		var value json.RawMessage
		if !isName || decoder.Decode(&value) != nil {
			break
		}
		switch text := textOf(value); {
		case text == "":
		case len(fields) == maxFields:
			omitted++
		default:
			fields = append(fields, field{wire.Clip(words(name), maxLabelBytes), wire.Clip(text, maxValueBytes)})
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
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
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
