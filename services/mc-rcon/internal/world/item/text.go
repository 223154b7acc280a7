package item

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

var formattingCode = regexp.MustCompile(`§.`)

// PlainText returns the words of a text component, such as an item's name, without their
// formatting. The tag may be a plain string, JSON in a string (up to 1.21.4), or a list or
// compound (from 1.21.5). Text that the player's game translates is given as its fallback, or
// else as its key.
func PlainText(tag nbt.Value) string {
	var words strings.Builder
	if text := tag.Text(); isJSON(text) {
		writeJSON(&words, text)
	} else {
		writeNBT(&words, tag)
	}
	return formattingCode.ReplaceAllString(words.String(), "")
}

// isJSON reports whether a string holds a component. A text such as 42, true or [64]
// is valid JSON too, but stands for itself.
func isJSON(text string) bool {
	start := strings.TrimLeft(text, "[ ")
	return start != "" && (start[0] == '{' || start[0] == '"') && json.Valid([]byte(text))
}

func writeNBT(words *strings.Builder, tag nbt.Value) {
	words.WriteString(tag.Text())
	for part := range tag.Items() {
		writeNBT(words, part)
	}
	if fields := tag.Compound(); fields != nil {
		words.WriteString(fields.Get("text", "fallback", "translate").Text())
		writeNBT(words, fields.Get("extra"))
	}
}

func writeJSON(words *strings.Builder, text string) {
	var write func(component any)
	write = func(component any) {
		switch component := component.(type) {
		case string:
			words.WriteString(component)
		case []any:
			for _, part := range component {
				write(part)
			}
		case map[string]any: // A part may be any of these three types, so no struct fits.
			write(cmp.Or(component["text"], component["fallback"], component["translate"]))
			write(component["extra"])
		}
	}
	var component any
	_ = json.Unmarshal([]byte(text), &component) // The caller has checked it with isJSON.
	write(component)
}
