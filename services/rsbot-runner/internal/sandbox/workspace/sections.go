package workspace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// section is a part of a Markdown file that Waygate writes. Its body is written as
// a quotation, where a heading or a fence has no effect on the rest of the file.
type section struct{ title, body string }

var (
	linePattern = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
	lineEnd     = regexp.MustCompile(`\r\n|\r|\n`)
	heading     = regexp.MustCompile(`^ {0,3}#{1,6}(\s|$)`)
	underline   = regexp.MustCompile(`^ {0,3}(={3,}|-{3,})\s*$`)
	fenceStart  = regexp.MustCompile("^ {0,3}(?:(`{3,})[^`]*$|(~{3,}))")
)

// setSections gives each section its body, adding at the end those that text lacks.
func setSections(text string, sections []section) string {
	newline := cmp.Or(lineEnd.FindString(text), "\n")
	for _, s := range sections {
		text = s.setIn(linePattern.FindAllString(text, -1), newline)
	}
	return text
}

// setIn returns the lines as one text, with this section's body replaced or added.
func (s section) setIn(lines []string, newline string) string {
	var body strings.Builder
	for _, line := range lineEnd.Split(s.body, -1) {
		body.WriteString(strings.TrimRight("> "+line, " ") + newline)
	}
	headings := findHeadings(lines)
	i := slices.IndexFunc(headings, func(at int) bool { return avatar.Alphanumerics(lines[at]) == avatar.Alphanumerics(s.title) })
	if i < 0 {
		before := endLine(strings.Join(lines, ""), newline)
		if len(lines) > 0 && !isBlank(lines[len(lines)-1]) {
			before += newline
		}
		return before + "## " + s.title + newline + newline + body.String()
	}

	start, end := headings[i]+1, len(lines)
	if i+1 < len(headings) {
		end = headings[i+1]
	}
	if start < end && underline.MatchString(lines[start]) {
		start++
	}
	end = start + bodyLength(lines[start:end])
	if end < len(lines) && !isBlank(lines[end]) {
		body.WriteString(newline)
	}
	return endLine(strings.Join(lines[:start], ""), newline) + newline + body.String() + strings.Join(lines[end:], "")
}

// bodyLength returns how many of the lines under a heading are to be replaced. If they
// start with a quotation, it is only that: what the agent added after it is its own.
func bodyLength(lines []string) int {
	n := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	if n < 0 || !isQuoted(lines[n]) {
		return len(lines)
	}
	for n < len(lines) && isQuoted(lines[n]) {
		n++
	}
	return n
}

// findHeadings returns the numbers of the lines that are headings, outside code fences.
func findHeadings(lines []string) (headings []int) {
	fencesClose := true
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if fence := fenceStart.FindStringSubmatch(line); fence != nil && fencesClose {
			length := slices.IndexFunc(lines[i+1:], func(line string) bool { return closes(line, fence[1]+fence[2]) })
			// An unclosed fence is treated as plain text. Otherwise it would hide the sections,
			// which would then be added again at every turn.
			fencesClose = length >= 0
			i += length + 1
			continue
		}
		underlined := i+1 < len(lines) && underline.MatchString(lines[i+1]) && !isBlank(line) && !isQuoted(line)
		if underlined || heading.MatchString(line) {
			headings = append(headings, i)
		}
	}
	return headings
}

// closes reports whether a line closes a code fence.
func closes(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isQuoted(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ">") }

func endLine(text, newline string) string {
	if text == "" || strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") {
		return text
	}
	return text + newline
}
