package chat

import (
	"regexp"
	"strings"
	"unicode"
)

// Only markup that can be nothing else is removed. A Markdown parser would also
// eat the backslashes, underscores and <placeholders> of commands.
var (
	fence      = regexp.MustCompile("^```[\\w+-]*$")
	rule       = regexp.MustCompile(`^[-*_|: ]*(---|\*\*\*|___)[-*_|: ]*$`)
	heading    = regexp.MustCompile(`^#{1,6} +`)
	bullet     = regexp.MustCompile(`^[*+] +`)
	code       = regexp.MustCompile("`+([^`]+)`+")
	strong     = regexp.MustCompile(`\B\*{2,3}([^*\s](?:[^*]*[^*\s])?)\*{2,3}\B`)
	emphasis   = regexp.MustCompile(`\B\*(\pL(?:[^*]*[^*\s])?)\*\B`)
	link       = regexp.MustCompile(`\[([^\[\]]+)\]\((https?://[^\s()]+)\)`)
	colourCode = regexp.MustCompile(`(?i)§[0-9a-fk-or]?`)
)

// Plain turns a model's text into lines for chat, which shows Markdown as it is
// typed. No line is blank.
func Plain(text string) []string {
	var lines []string
	inCode := false
	for line := range strings.Lines(colourCode.ReplaceAllString(strings.Map(visible, text), "")) {
		line = strings.TrimSpace(line)
		switch {
		case fence.MatchString(line):
			inCode = !inCode
			continue
		case !inCode:
			line = strings.TrimSpace(unmark(line))
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// visible is a mapping for strings.Map. It turns every line break into \n and a tab into a space,
// and drops other control characters, including those that change the direction of text.
func visible(r rune) rune {
	switch {
	case r == '\n' || r == '\r' || unicode.In(r, unicode.Zl, unicode.Zp):
		return '\n'
	case r == '\t':
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
		return -1
	}
	return r
}

func unmark(line string) string {
	if rule.MatchString(line) {
		return ""
	}
	line = bullet.ReplaceAllString(heading.ReplaceAllString(line, ""), "- ")
	// Stars in code spans become NUL for now, so that they are not taken for emphasis. The line has
	// no other NUL, because visible has removed them.
	line = code.ReplaceAllStringFunc(line, func(span string) string {
		return strings.ReplaceAll(strings.Trim(span, "`"), "*", "\x00")
	})
	line = emphasis.ReplaceAllString(strong.ReplaceAllString(line, "$1"), "$1")
	return strings.ReplaceAll(link.ReplaceAllString(line, "$1 ($2)"), "\x00", "*")
}
