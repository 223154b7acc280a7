package policy

import (
	"regexp"
	"slices"
	"strings"
)

// These patterns find text in a command's arguments that could run another command. The
// arguments are searched, not parsed, because they nest JSON in SNBT in a syntax that changes
// between releases. Searching is enough: in every release a tag's name is either spelt out or
// written with an escape.
var (
	// activeText matches text that acts when clicked, or is built from tags that are stored elsewhere.
	activeText = regexp.MustCompile(`click_?event|interpret\b`)
	// activeData matches the blocks, entities and tags that hold a command, or make things that do.
	activeData = regexp.MustCompile(`command(_?block|[^a-z]*[:=])|spawner|spawn_?(data|potentials)|structure_?block|jigsaw|test_(instance_)?block`)
	// commandPath matches the tag "command" in an NBT path, where no colon follows it.
	commandPath = regexp.MustCompile(`command([^a-z]|$)`)
	// templateMode matches the modes in which a structure block places or saves any template. A caller
	// can come by such a block, because some of the game's templates leave one.
	templateMode = regexp.MustCompile(`mode(\W+set value)?\W+(load|save)\b`)
	// vanillaPlacement matches the game's own features and structures. Those of data packs and mods
	// may hold anything.
	vanillaPlacement = regexp.MustCompile(`^(feature|structure) (minecraft:)?[a-z0-9_/]+( |$)`)
	// spellingEscape matches an escape for an ASCII character, which could spell any of the words
	// above.
	spellingEscape = regexp.MustCompile(`\\([xUN]|u00[0-7])`)
	// unicodeEscape matches a \u with or without its four digits. An unfinished one could be completed
	// by an escape inside it.
	unicodeEscape = regexp.MustCompile(`\\u([[:xdigit:]]{4})?`)
	// lineBreak matches an escaped line break, or a translation, since some of the game's own hold
	// line breaks. Names are logged, so a line break in one could forge an operator's chat.
	lineBreak = regexp.MustCompile(`\\[nr]|translate`)
)

func inspectNothing(string) Verdict { return readOnly }

// inspectText inspects arguments that hold a text component, as those of tellraw do.
func inspectText(arguments string) Verdict {
	if hasHidingEscape(arguments) {
		return needsAdmin("an escape in it could hide a command (write the character itself)")
	}
	if found := activeText.FindString(normalise(arguments)); found != "" {
		return needsAdmin("text with %q can carry a command", found)
	}
	return readOnly
}

// inspectData inspects arguments that hold the data of a block, item or entity.
func inspectData(arguments string) Verdict {
	if found := activeData.FindString(normalise(arguments)); found != "" {
		return needsAdmin("a block, item or entity with %q can carry a command", strings.Trim(found, `:="' `))
	}
	if templateMode.MatchString(normalise(arguments)) {
		return needsAdmin("a structure block that loads or saves can place a template that carries a command")
	}
	if found := lineBreak.FindString(arguments); found != "" {
		return needsAdmin("%s in a name could forge a line in the log", found)
	}
	return inspectText(arguments)
}

// inspectPaths is inspectData for commands that also name tags by path.
func inspectPaths(arguments string) Verdict {
	if commandPath.MatchString(normalise(arguments)) {
		return needsAdmin(`a tag named "command" can carry one`)
	}
	return inspectData(arguments)
}

// inspectPlacement allows only the game's own features and structures.
func inspectPlacement(arguments string) Verdict {
	if vanillaPlacement.MatchString(arguments) {
		return readOnly
	}
	return needsAdmin("what it places could carry a command (the scripts place_template and generate_piece check a template first, and need only write)")
}

// inspectLoot is inspectData that also refuses an inline loot table.
func inspectLoot(arguments string) Verdict {
	if strings.Contains(arguments, "{") {
		return needsAdmin("an inline loot table can make items that carry a command")
	}
	return inspectData(arguments)
}

// hasHidingEscape reports whether an escape could spell a word that the patterns search for.
func hasHidingEscape(arguments string) bool {
	unfinished := slices.Contains(unicodeEscape.FindAllString(arguments, -1), `\u`)
	return unfinished || spellingEscape.MatchString(arguments)
}

// normalise returns arguments in lower case and without backslashes, because old servers read
// \c as c.
func normalise(arguments string) string {
	return strings.ToLower(strings.ReplaceAll(arguments, `\`, ""))
}
