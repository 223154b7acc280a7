// Package hostpath keeps the layout of the operator's machine out of what owners and agents are told.
package hostpath

import "regexp"

const (
	// word ends where a message would go on after a path.
	word = `[^\s"'\x60:,()]*`
	// spaced is the rest of a path that has spaces in a folder's name.
	spaced = `(?:(?: [\pL\d#_-]+){1,3}/` + word + `)*`
)

// absolute needs two levels, so that advice about /proc stays whole.
var absolute = regexp.MustCompile(`(^|[\s"'\x60(=])/[\w.-]+/` + word + spaced)

// Hide replaces each absolute path in the text of a fault. The operator's log must have the whole of it.
func Hide(text string) string { return absolute.ReplaceAllString(text, "${1}[path]") }
