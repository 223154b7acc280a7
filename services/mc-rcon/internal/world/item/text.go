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
	if component, isJSON := parseComponent(tag.Text()); isJSON {
		writeJSON(&words, component)
	} else {
		writeNBT(&words, tag)
	}
	return formattingCode.ReplaceAllString(words.String(), "")
}

// parseComponent reads a string that holds a component as JSON, and reports false for any other.
// A text such as 42, true or [64] is valid JSON too, but stands for itself.
func parseComponent(text string) (component any, ok bool) {
	start := strings.TrimLeft(text, "[ ")
	ok = start != "" && (start[0] == '{' || start[0] == '"') && json.Unmarshal([]byte(text), &component) == nil
	return component, ok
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

func writeJSON(words *strings.Builder, component any) {
	switch component := component.(type) {
	case string:
		words.WriteString(component)
	case []any:
		for _, part := range component {
			writeJSON(words, part)
		}
	case map[string]any: // A part may be any of these three types, so no struct fits.
		writeJSON(words, cmp.Or(component["text"], component["fallback"], component["translate"]))
		writeJSON(words, component["extra"])
	}
}
