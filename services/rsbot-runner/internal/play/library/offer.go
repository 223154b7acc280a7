// Package library handles the scripts that avatars share. Check screens a script that an avatar offers, and Folder
// keeps the approved ones on disk, where every sandbox can read them.
package library

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
)

const (
	maxScriptBytes  = 32 << 10
	maxSummaryBytes = 200
)

var scriptName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,47}\.(ts|js)$`)

// secretShapes matches what looks like anybody's key or password, since an owner may have put one in a direction.
var secretShapes = regexp.MustCompile(strings.Join([]string{
	`\bwg_[A-Z2-7]{26}\b`, `\bAKIA[0-9A-Z]{16}\b`, `\bgh[pousr]_[A-Za-z0-9]{30,}`, `\bAIza[\w-]{35}`,
	`-----BEGIN [A-Z ]*PRIVATE KEY`, `discord(app)?\.com/api/webhooks/\d`, `://[^/\s:@]+:[^/\s@$]+@`, `(?i:bearer) [\w.-]{20,}`,
	`(?i:password|passwd|secret|api_?key|(auth|access|bot)_?token)["']?\s*[:=]\s*["'][^"'\s]{6,}["']`,
}, "|"))

// Check validates a script that an avatar offers, and returns its summary. An error tells the
// avatar why the script was refused.
func Check(name string, content []byte, secrets []string) (summary string, err error) {
	guard := chat.Guard{Secrets: func() []string { return secrets }}
	code := strings.ReplaceAll(string(content), bridge.Placeholder, "")
	switch {
	case !scriptName.MatchString(name):
		return "", errors.New("name it with up to 48 lower-case letters, digits, - and _, then .ts or .js, and use no folder")
	case len(content) > maxScriptBytes:
		return "", fmt.Errorf("it is larger than %d KB", maxScriptBytes>>10)
	case len(bytes.TrimSpace(content)) == 0 || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
		return "", errors.New("it is empty, or is not UTF-8 text")
	case secretShapes.MatchString(code) || guard.Screen(code) != nil:
		return "", errors.New("it holds what looks like a password or a key")
	}
	return summarise(string(content)), nil
}

// summarise returns the first line of a script's leading comment, or an empty string if it has none.
func summarise(script string) string {
	script = strings.TrimLeft(script, "\ufeff \t\r\n")
	if strings.HasPrefix(script, "/*") {
		script, _, _ = strings.Cut(script, "*/")
	} else if !strings.HasPrefix(script, "//") {
		return ""
	}
	first, _, _ := strings.Cut(strings.TrimLeft(script, "/* \t\r\n"), "\n")
	return strings.TrimSpace(wire.Clip(chat.Sanitise(first), maxSummaryBytes))
}
