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

// The format is read here because godotenv changes values in silence: it drops
// backslashes and unknown $names, and keeps comments that hold a second #.

const maxDotenvBytes = 1 << 20

const lineEnd = `(?:[\pZ\t]+#.*|[\pZ\t]*)(?:\n|$)` // \pZ, since web pages give no-break spaces

var (
	assignment   = regexp.MustCompile(`^[\pZ\t]*(?:export[\pZ\t]+)?([A-Za-z_][\w.]*)[\pZ\t]*=`)
	unquoted     = regexp.MustCompile(`^(.*?)` + lineEnd)
	singleQuoted = regexp.MustCompile(`^[\pZ\t]*'((?:\\'|[^'])*?)'` + lineEnd)
	doubleQuoted = regexp.MustCompile(`^[\pZ\t]*"((?:\\[\s\S]|[^"\\])*)"` + lineEnd)
	// Explorer's "Copy as path" adds double quotes, inside which \n would be a line break.
	quotedWindowsPath = regexp.MustCompile(`^[\pZ\t]*"((?:[A-Za-z]:|\.{1,2}|~|\\)\\[^"\n]*)"` + lineEnd)

	// A bare name in lower case is left alone, since it is likelier part of a password.
	reference         = regexp.MustCompile(`\\\$|\$\{[^}]*\}?|\$[A-Z0-9_]\w*`)
	referenceOrEscape = regexp.MustCompile(`\\[nr"\\]|` + reference.String())
	referenceParts    = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)(:-[^$]*)?\})$`)

	escapes = map[string]string{`\$`: "$", `\n`: "\n", `\r`: "\r", `\"`: `"`, `\\`: `\`}
)

func (s Settings) fillFromFile(path string) error {
	values, err := s.read(path)
	s.fill(values)
	return err
}

// read returns all that a file assigns, empty values too. Its references may name settings of s.
func (s Settings) read(path string) (Settings, error) {
	text, err := textfile.Read(path, maxDotenvBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, textfile.ErrFolder) {
		return nil, nil // Python users often have a folder called .env
	}
	if err != nil {
		return nil, err
	}
	file := &dotenv{outer: s, values: Settings{}}
	for rest := text; rest != ""; {
		used, err := file.readLine(rest)
		if err != nil {
			// The line is not quoted, because it may hold a secret.
			return nil, fmt.Errorf("%s, line %d: %w", path, 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
		}
		rest = rest[used:]
	}
	return file.values, nil
}

// dotenv is a file that is being read. References are looked up in outer first.
type dotenv struct {
	outer, values Settings
	// substituted counts the bytes that references have stood for, in the whole file.
	substituted int
}

// readLine reads the line that text starts with, and reports how many bytes it
// took. A quoted value may run over several.
func (d *dotenv) readLine(text string) (used int, err error) {
	line, _, _ := strings.Cut(text, "\n")
	if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
		return min(len(line)+1, len(text)), nil
	}
	match := assignment.FindStringSubmatch(line)
	if match == nil {
		return 0, errors.New("expected NAME=value")
	}
	name, start := match[1], len(match[0])
	value, used, err := d.readValue(text[start:])
	if err == nil && !utf8.ValidString(value) {
		err = errors.New("is not UTF-8; save the file as UTF-8")
	}
	if err != nil {
		return 0, fmt.Errorf("the value of %s %w", name, err)
	}
	d.values[name] = value
	return start + used, nil
}

func (d *dotenv) readValue(text string) (value string, used int, err error) {
	if match := quotedWindowsPath.FindStringSubmatch(text); match != nil {
		return match[1], len(match[0]), nil
	}
	if match := singleQuoted.FindStringSubmatch(text); match != nil {
		return strings.ReplaceAll(match[1], `\'`, "'"), len(match[0]), nil
	}
	if match := doubleQuoted.FindStringSubmatch(text); match != nil {
		value, err = d.expand(match[1], referenceOrEscape)
		return value, len(match[0]), err
	}
	match := unquoted.FindStringSubmatch(text)
	value = strings.TrimSpace(match[1])
	switch first, _ := utf8.DecodeRuneInString(value); first {
	case '"', '\'':
		return "", 0, errors.New("starts with a quote, and does not end with it; put all of the value in single quotes")
	case '“', '”', '„', '‘', '’':
		return "", 0, errors.New(`starts with a curly quote; use ' or " instead`)
	}
	value, err = d.expand(value, reference)
	return value, len(match[0]), err
}

// expand replaces the references and escapes that special finds.
func (d *dotenv) expand(value string, special *regexp.Regexp) (expanded string, err error) {
	const fix = "for a plain $, put the value in single quotes"
	expanded = special.ReplaceAllStringFunc(value, func(found string) string {
		if plain, ok := escapes[found]; ok {
			return plain
		}
		parts := referenceParts.FindStringSubmatch(found)
		if parts == nil {
			err = errors.New("has a ${ that is neither ${NAME} nor ${NAME:-default}; " + fix)
			return ""
		}
		known, set := d.lookUp(parts[1] + parts[2])
		if fallback, given := strings.CutPrefix(parts[3], ":-"); given && known == "" {
			return fallback
		}
		if !set {
			err = errors.New("has a $ before a name that is not set; " + fix)
		}
		if d.substituted += len(known); d.substituted > maxDotenvBytes {
			err = fmt.Errorf("grows past the limit: the references in one file may stand for %d bytes", maxDotenvBytes)
			return ""
		}
		return known
	})
	return expanded, err
}

func (d *dotenv) lookUp(name string) (value string, set bool) {
	if value, set = d.outer[name]; !set {
		value, set = d.values[name]
	}
	return value, set
}

// ReadFile returns the settings in one .env file, and none if it is missing.
func ReadFile(path string) (Settings, error) {
	settings := Settings{}
	return settings, settings.fillFromFile(path)
}
