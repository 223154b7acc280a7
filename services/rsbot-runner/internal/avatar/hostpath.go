package avatar

import "regexp"

const (
	// pathWord matches up to where a message would go on after a path.
	pathWord = `[^\s"'\x60:,()]*`
	// spacedPath matches the rest of a path that has spaces in a folder's name.
	spacedPath = `(?:(?: [\pL\d#_-]+){1,3}/` + pathWord + `)*`
)

// absolutePath matches a path of at least two levels, so that advice about /proc stays whole.
var absolutePath = regexp.MustCompile(`(^|[\s"'\x60(=])/[\w.-]+/` + pathWord + spacedPath)

// address matches a URL or a host and port whose host is an IP address or has no dot, as a container's name.
var address = regexp.MustCompile(`\b[a-z]+://(?:[\d.]+|\[[\w:]+\]|[\w-]+)(?::\d+)?(?:/` + pathWord + `|\b$)|(?:\b\d+(?:\.\d+){3}|\[[\w:]+\]|\b[a-z][\w.-]*):\d{2,5}\b`)

// stackFrame matches a line of a JavaScript stack trace, such as "    at run (main.ts:3:9)".
var stackFrame = regexp.MustCompile(`(?m)\n[ \t]*at .*(?::\d+:\d+\)?|\((?:native|unknown|<anonymous>)\))$`)

// WithoutStack returns a text less the lines of any JavaScript stack trace.
func WithoutStack(text string) string { return stackFrame.ReplaceAllString(text, "") }

// HidePaths replaces each absolute path and internal address in an error's text, so that owners and agents do not
// learn the layout of the operator's machine. It also drops a stack trace. Log the whole text for the operator.
func HidePaths(text string) string {
	return absolutePath.ReplaceAllString(address.ReplaceAllString(WithoutStack(text), "[address]"), "${1}[path]")
}
