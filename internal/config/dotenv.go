package config

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/textfile"
)

// This file parses .env itself, because godotenv silently changes values: it drops backslashes and unknown
// $names, and keeps comments that hold a second #. It also refuses a whole file over one line of another
// program's.

const maxDotenvBytes = 1 << 20

// lineEnd matches an optional comment and the end of a line. It allows any Unicode space, since text copied from
// web pages has no-break spaces.
const lineEnd = `(?:[\pZ\t]+#.*|[\pZ\t]*)(?:\n|$)`

var (
	assignment = regexp.MustCompile(`^[\pZ\t\x{feff}]*(?:export[\pZ\t]+)?([A-Za-z_][\w.]*)[\pZ\t]*=`)
	// attempt finds the name in a line that assigns it in another syntax, such as NAME: value or set NAME=value.
	attempt      = regexp.MustCompile(`^[\W\pZ]*(?i:(?:export|setx?|setenv|env)[\W\pZ]+)?(\w+)`)
	unquoted     = regexp.MustCompile(`^(.*?)` + lineEnd)
	singleQuoted = regexp.MustCompile(`^[\pZ\t]*'((?:\\'|[^'])*?)'` + lineEnd)
	doubleQuoted = regexp.MustCompile(`^[\pZ\t]*"((?:\\[\s\S]|[^"\\])*)"` + lineEnd)
	// quotedWindowsPath matches a path in double quotes, as Explorer's "Copy as path" gives it. Its
	// backslashes are kept, since the \n of C:\new would otherwise be a line break.
	quotedWindowsPath = regexp.MustCompile(`^[\pZ\t]*"((?:[A-Za-z]:|\.{1,2}|~|\\)\\[^"\n]*)"` + lineEnd)

	// reference matches \$, ${NAME} and $NAME. A $name in lower case is left alone, since it is more likely
	// part of a password.
	reference         = regexp.MustCompile(`\\\$|\$\{[^}]*\}?|\$[A-Z0-9_]\w*`)
	referenceOrEscape = regexp.MustCompile(`\\[nr"\\]|` + reference.String())
	referenceParts    = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)(:-[^$]*)?\})$`)

	escapes = map[string]string{`\$`: "$", `\n`: "\n", `\r`: "\r", `\"`: `"`, `\\`: `\`}
)

// dotenv is one .env file. It may be another program's too, so a line that cannot
// be read is only recorded. Whether it matters is for the caller to say.
type dotenv struct {
	path string
	// values holds all that the file assigns, empty values too.
	values Settings
	// mistakes holds the names whose last line could not be read.
	mistakes map[string]mistake

	// References are looked up in outer, then in values, then in fallback.
	outer, fallback Settings
	// substituted counts the bytes that references have expanded to. The key is true for Waygate's lines
	// and false for the others, so that another program's lines cannot use up Waygate's limit.
	substituted map[bool]int
}

// mistake is a line that could not be read.
type mistake struct {
	line int
	err  error
}

// readDotenv reads a file. One that is missing assigns nothing.
func readDotenv(path string, outer, fallback Settings) (*dotenv, error) {
	file := &dotenv{path: path, outer: outer, fallback: fallback}
	text, err := textfile.Read(path, maxDotenvBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, textfile.ErrFolder) {
		err = nil // Python users often have a folder called .env.
	}
	file.parse(text)
	return file, err
}

// parse reads every line of text into values, or into mistakes.
func (d *dotenv) parse(text string) {
	d.values, d.mistakes, d.substituted = Settings{}, map[string]mistake{}, map[bool]int{}
	for line := 1; text != ""; {
		name, used, err := d.readLine(text)
		if err != nil {
			d.mistakes[name] = mistake{line, err}
			delete(d.values, name)
		}
		line += strings.Count(text[:used], "\n")
		text = text[used:]
	}
}

// firstMistake returns the first line that could not be read among the names that matter.
func (d *dotenv) firstMistake(matters func(name string) bool) error {
	var first mistake
	for name, m := range d.mistakes {
		if matters(name) && (first.err == nil || m.line < first.line) {
			first = m
		}
	}
	if first.err == nil {
		return nil
	}
	// The line is not quoted, because it may hold a secret.
	return fmt.Errorf("%s, line %d: %w", d.path, first.line, first.err)
}

// readLine reads the line that text starts with, and reports the name that it
// assigns and how many bytes it took. A quoted value may run over several lines.
func (d *dotenv) readLine(text string) (name string, used int, err error) {
	line, _, _ := strings.Cut(text, "\n")
	match := assignment.FindStringSubmatch(line)
	if match == nil {
		name, err = attemptedSetting(line)
		return name, min(len(line)+1, len(text)), err
	}
	name, start := match[1], len(match[0])
	value, used, err := d.readValue(name, text[start:])
	if err == nil && !utf8.ValidString(value) {
		err = errors.New("is not UTF-8; save the file as UTF-8")
	}
	if err != nil {
		return name, start + used, fmt.Errorf("the value of %s %w", name, err)
	}
	d.values[name] = value
	delete(d.mistakes, name)
	return name, start + used, nil
}

// attemptedSetting looks at a line that is not NAME=value. It returns an error if
// the line was meant to give a setting, which must not be ignored in silence.
func attemptedSetting(line string) (name string, err error) {
	visible := strings.ReplaceAll(line, "\x00", "") // PowerShell's >> appends UTF-16, which gets an error below.
	match := attempt.FindStringSubmatchIndex(visible)
	if match == nil || strings.ContainsAny(visible[:match[2]], "#;/") {
		return "", nil // The line is blank, or a comment in some syntax.
	}
	switch name = visible[match[2]:match[3]]; {
	case !isSetting(name):
		return "", nil
	case visible != line:
		return name, fmt.Errorf("the line of %s is not UTF-8; save the file as UTF-8", name)
	}
	return name, fmt.Errorf("expected %s=value", name)
}

// readValue reads the quoted or bare value that text starts with, and reports how many bytes it took.
func (d *dotenv) readValue(name, text string) (value string, used int, err error) {
	if match := quotedWindowsPath.FindStringSubmatch(text); match != nil {
		return match[1], len(match[0]), nil
	}
	if match := singleQuoted.FindStringSubmatch(text); match != nil {
		return strings.ReplaceAll(match[1], `\'`, "'"), len(match[0]), nil
	}
	if match := doubleQuoted.FindStringSubmatch(text); match != nil {
		value, err = d.expand(name, match[1], referenceOrEscape)
		return value, len(match[0]), err
	}
	match := unquoted.FindStringSubmatch(text)
	value = strings.TrimSpace(match[1])
	switch first, _ := utf8.DecodeRuneInString(value); first {
	case '"', '\'':
		return "", len(match[0]), errors.New("starts with a quote, and does not end with it; put all of the value in single quotes")
	case '“', '”', '„', '‘', '’':
		return "", len(match[0]), errors.New(`starts with a curly quote; use ' or " instead`)
	}
	value, err = d.expand(name, value, reference)
	return value, len(match[0]), err
}

// expand replaces the references and escapes that special finds in the value of name.
func (d *dotenv) expand(name, value string, special *regexp.Regexp) (expanded string, err error) {
	const fix = "for a plain $, put the value in single quotes"
	own := isSetting(name)
	expanded = special.ReplaceAllStringFunc(value, func(found string) string {
		if plain, ok := escapes[found]; ok {
			return plain
		}
		parts := referenceParts.FindStringSubmatch(found)
		if parts == nil {
			err = errors.New("has a ${ that is neither ${NAME} nor ${NAME:-default}; " + fix)
			return ""
		}
		target := parts[1] + parts[2]
		if m, unread := d.mistakes[target]; unread && d.outer[target] == "" {
			err = fmt.Errorf("refers to line %d, which cannot be read", m.line)
			return ""
		}
		known, set := d.lookUp(target)
		if fallback, given := strings.CutPrefix(parts[3], ":-"); given && known == "" {
			return fallback
		}
		if !set {
			err = errors.New("has a $ before a name that is not set; " + fix)
		}
		if d.substituted[own] += len(known); d.substituted[own] > maxDotenvBytes {
			err = fmt.Errorf("grows past the limit: the references in one file may stand for %d bytes", maxDotenvBytes)
			return ""
		}
		return known
	})
	return expanded, err
}

// lookUp returns the value that a reference to name stands for.
func (d *dotenv) lookUp(name string) (value string, set bool) {
	for _, values := range []Settings{d.outer, d.values, d.fallback} {
		if value, set = values[name]; set {
			break
		}
	}
	return value, set
}

// ReadFile returns the values in another program's .env file, and none if it is
// missing. Lines that cannot be read are left out.
func ReadFile(path string) (Settings, error) {
	file, err := readDotenv(path, nil, nil)
	return file.values, err
}
