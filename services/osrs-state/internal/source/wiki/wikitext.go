package wiki

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

// maxNesting caps how deeply templates and links are read inside each other. Real pages go about five deep.
const maxNesting = 32

var (
	hidden       = regexp.MustCompile(`(?is)<!--.*?-->|<ref[^>]*/>|<ref[ >].*?</ref>|<gallery.*?</gallery>|__[A-Z]+__`)
	brackets     = regexp.MustCompile(`\{\{|\}\}|\[\[|\]\]`)
	outsideLink  = regexp.MustCompile(`\[https?://[^\s\]]+ ?([^\]\n]*)\]`)
	lineBreak    = regexp.MustCompile(`(?i)<br ?/?>`)
	markup       = regexp.MustCompile(`</?[a-zA-Z][^<>\n]*>|'{2,}`)
	headingLine  = regexp.MustCompile(`(?m)^(={1,6}) *([^=\n].*?) *=+ *$`)
	blankLines   = regexp.MustCompile(`\n{3,}`)
	cellBoundary = regexp.MustCompile(`\|\||!!`)
	pictureField = regexp.MustCompile(`^(image|icon|pic|gemw|leagueregion|map)\d*$`)
)

// PlainText turns wikitext into text. It cannot expand templates, so it writes out their arguments, which hold the
// figures of infoboxes, drop tables and gear lists. What the wiki computes from them, such as prices, is missing.
func PlainText(wikitext string) string {
	text := expand(hidden.ReplaceAllString(wikitext, ""))
	text = outsideLink.ReplaceAllString(flattenTables(text), "$1")
	text = markup.ReplaceAllString(lineBreak.ReplaceAllString(text, " "), "")
	text = headingLine.ReplaceAllString(html.UnescapeString(text), "$1 $2 $1")
	return strings.TrimSpace(blankLines.ReplaceAllString(text, "\n\n"))
}

// expand replaces each template and link with its text, the innermost first. One that is never closed stays as it is.
func expand(text string) string {
	var out []byte
	var open []int // It has the offset in out of each unclosed template or link.
	done := 0
	for _, at := range brackets.FindAllStringIndex(text, -1) {
		out, done = append(out, text[done:at[0]]...), at[1]
		token := text[at[0]:at[1]]
		opener := map[string]string{"}}": "{{", "]]": "[["}[token]
		if last := len(open) - 1; last >= 0 && string(out[open[last]:open[last]+2]) == opener {
			fields := strings.Split(string(out[open[last]+2:]), "|")
			render := templateText
			if opener == "[[" {
				render = linkText
			}
			out, open = append(out[:open[last]], render(fields)...), open[:last]
			continue
		}
		if opener == "" && len(open) < maxNesting {
			open = append(open, len(out))
		}
		out = append(out, token...)
	}
	return string(out) + text[done:]
}

func linkText(fields []string) string {
	space, _, _ := strings.Cut(strings.ToLower(fields[0]), ":")
	if strings.Contains(fields[0], ":") && slices.Contains([]string{"file", "image", "category"}, space) {
		return ""
	}
	return fields[len(fields)-1]
}

// skippedTemplates hold notices, citations and links to other wikis.
var skippedTemplates = []string{"external", "otheruses", "redirect", "reflist", "map", "listen", "namedref", "fact"}

func templateText(fields []string) string {
	name := strings.TrimSpace(fields[0])
	var values, named []string
	for _, field := range fields[1:] {
		key, value, isNamed := strings.Cut(field, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case !isNamed && key != "":
			values = append(values, key)
		case value != "" && !pictureField.MatchString(strings.ToLower(key)):
			named = append(named, key+": "+value)
		}
	}
	switch kind := strings.ToLower(name); {
	case slices.Contains(skippedTemplates, kind) || strings.HasPrefix(kind, "cite"):
		return ""
	case len(values) > 0 && (strings.HasPrefix(kind, "plink") || strings.HasPrefix(kind, "ilink")):
		return values[0]
	case kind == "scp" || kind == "skillreq":
		return strings.Join(values, " ")
	case kind == "coins":
		return strings.Join(values, " ") + " coins"
	case len(values)+len(named) == 0:
		return ""
	}
	return name + " (" + strings.Join(slices.Concat(values, named), "; ") + ")"
}

// flattenTables writes each row of a table as one line, with " | " between its cells.
func flattenTables(text string) string {
	var lines, cells []string
	depth := 0
	endRow := func() {
		if len(cells) > 0 {
			lines, cells = append(lines, strings.Join(cells, " | ")), nil
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "{|"):
			endRow()
			depth++
		case depth == 0:
			lines = append(lines, line)
		case strings.HasPrefix(line, "|}"):
			endRow()
			depth--
		case strings.HasPrefix(line, "|-"):
			endRow()
		case strings.HasPrefix(line, "|") || strings.HasPrefix(line, "!"):
			for _, cell := range cellBoundary.Split(strings.TrimPrefix(line[1:], "+"), -1) {
				cells = append(cells, strings.TrimSpace(cell[strings.LastIndex(cell, "|")+1:])) // Attributes come before a bar.
			}
		case line != "":
			cells = append(cells, line)
		}
	}
	endRow()
	return strings.Join(lines, "\n")
}
