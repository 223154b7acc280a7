package avatar

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// pathWord matches the characters of a path, up to the next space, quote or punctuation mark
	// that would end it in a message.
	pathWord = `[^\s"'\x60:,()]*`
	// spacedPath matches the rest of a path that has spaces in a folder's name.
	spacedPath = `(?:(?: [\pL\d#_-]+){1,3}/` + pathWord + `)*`
)

// absolutePath matches a path of at least two levels, so that advice about /proc stays whole.
var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s"'\x60(=])/[\w.-]+/` + pathWord + spacedPath)
})

// plainAddress matches internal addresses: a URL whose host is an IP address or has no dot (such as
// a container's name), or an IP address or localhost followed by a port.
var plainAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[a-z]+://(?:[\d.]+|\[[\w:]+\]|[\w-]+)(?::\d+)?(?:/` + pathWord + `|\b$)|(?:\b\d+(?:\.\d+){3}|\[[\w:]+\]|\blocalhost):\d{2,5}\b`)
})

// namedPort matches a host name with a port. Only errors are searched for it, because in other text
// a match is more often something like "hp:10".
var namedPort = regexp.MustCompile(`\b[a-z][\w.-]*:\d{2,5}\b`)

// stackLine matches a line of a JavaScript stack trace, such as "    at run (main.ts:3:9)". It also matches the
// heading that rs-sdk puts before one, and the line after that, which repeats the error.
var stackLine = regexp.MustCompile(`\n {2,}at .*|\n+Stack trace:\n.*`)

// CleanOutput drops stack traces from what a program in the sandbox printed, and replaces internal addresses.
func CleanOutput(text string) string {
	return plainAddress().ReplaceAllString(stackLine.ReplaceAllString(text, ""), "[address]")
}

// HidePaths replaces each absolute path and internal address in an error's text, so that owners and agents do not
// learn the layout of the operator's machine. It also drops a stack trace. Log the whole text for the operator.
func HidePaths(text string) string {
	return absolutePath().ReplaceAllString(namedPort.ReplaceAllString(CleanOutput(text), "[address]"), "${1}[path]")
}

// Alphanumerics returns a text's ASCII letters and digits in lower case, so that texts can be compared whatever
// their case and punctuation.
func Alphanumerics(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(text))
}
