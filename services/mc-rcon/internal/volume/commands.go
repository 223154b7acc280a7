package volume

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// commandWords are the words, in ids and in text, that show that something can run a command.
var commandWords = []struct{ word, what string }{
	{"command_block", "a command block"},
	{"commandblock", "a command block"},
	{"run_command", "text that runs a command when clicked"},
	{"show_dialog", "text that opens a dialog when clicked"},
}

var unicodeEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{4}`)

// EmbeddedCommand describes something in the volume that could run a command, or returns "".
// Placing such a volume needs the admin role. It searches every tag, because items,
// spawners, passengers and falling blocks can all contain a command block, and it prefers a
// false alarm to a miss.
func (v *Volume) EmbeddedCommand() (what string) {
	tally := v.Tally()
	for _, palette := range v.palettes() {
		for id, state := range palette {
			if tally[id] > 0 {
				what = cmp.Or(what, commandInText(state.Name))
			}
		}
	}
	for block := range v.BlocksWithData() {
		what = cmp.Or(what, commandInValue(block.Data))
	}
	for _, entity := range v.Entities {
		what = cmp.Or(what, commandInFields(entity.Data))
	}
	return what
}

func commandInFields(fields nbt.Compound) string {
	for _, field := range fields {
		if what := commandInValue(field.Value); what != "" {
			return what
		}
		text := field.Value.Text()
		if strings.EqualFold(field.Name, "Command") && text != "" {
			return "a stored command"
		}
		if field.Name == "mode" && (strings.EqualFold(text, "load") || strings.EqualFold(text, "save")) {
			return "a structure block that can load or save other templates"
		}
	}
	return ""
}

func commandInValue(value nbt.Value) string {
	switch value.Kind() {
	case nbt.KindCompound:
		return commandInFields(value.Compound())
	case nbt.KindList:
		for item := range value.Items() {
			if what := commandInValue(item); what != "" {
				return what
			}
		}
	case nbt.KindString:
		return commandInText(value.Text())
	}
	return ""
}

func commandInText(text string) string {
	text = strings.ToLower(unescape(text))
	for _, sign := range commandWords {
		if strings.Contains(text, sign.word) {
			return sign.what
		}
	}
	return ""
}

// unescape undoes the escapes with which JSON text could spell a word differently.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	text = unicodeEscape.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:], 16, 16) // The pattern admits only hex digits.
		return string(rune(code))
	})
	return strings.ReplaceAll(text, `\`, "")
}
