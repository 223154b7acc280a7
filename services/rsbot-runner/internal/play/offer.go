package play

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
)

const (
	maxScriptBytes  = 32 << 10
	maxSummaryBytes = 200
)

var scriptName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,47}\.(ts|js)$`)
})

// secretShapes matches what looks like anybody's key or password, since an owner may have put one in a direction.
var secretShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\bwg_[A-Z2-7]{26}\b`, `\bAKIA[0-9A-Z]{16}\b`, `\bgh[pousr]_[A-Za-z0-9]{30,}`, `\bAIza[\w-]{35}`,
		`-----BEGIN [A-Z ]*PRIVATE KEY`, `discord(app)?\.com/api/webhooks/\d`, `://[^/\s:@]+:[^/\s@$]+@`, `(?i:bearer) [\w.-]{20,}`,
		`(?i:password|passwd|secret|api_?key|(auth|access|bot)_?token)["']?\s*[:=]\s*["'][^"'\s]{6,}["']`,
	}, "|"))
})

// checkOffer validates a script that an avatar offers, and returns its summary. An error tells the
// avatar why the script was refused.
func checkOffer(name string, content []byte, secrets []string) (summary string, err error) {
	guard := chat.Guard{Secrets: func() []string { return secrets }}
	code := strings.ReplaceAll(string(content), bridge.Placeholder, "")
	switch {
	case !scriptName().MatchString(name):
		return "", errors.New("name it with up to 48 lower-case letters, digits, - and _, then .ts or .js, and use no folder")
	case len(content) > maxScriptBytes:
		return "", fmt.Errorf("it is larger than %d KB", maxScriptBytes>>10)
	case len(bytes.TrimSpace(content)) == 0 || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
		return "", errors.New("it is empty, or is not UTF-8 text")
	case secretShapes().MatchString(code) || guard.Screen(code) != nil:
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
	return strings.TrimSpace(plaintext.Clip(chat.Sanitise(first), maxSummaryBytes))
}

// offerScripts hands new and changed offers to the operator for review.
func (a *agent) offerScripts(ctx context.Context, files map[string][]byte) {
	dealtWith := map[string][sha256.Size]byte{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name, isOffer := strings.CutPrefix(path, workspace.OfferFolder)
		if !isOffer {
			continue
		}
		if sum := sha256.Sum256(files[path]); sum == a.offered[name] || a.offer(ctx, name, files[path]) {
			dealtWith[name] = sum
		}
	}
	a.offered = dealtWith
}

// offer submits a script for review. It reports true if the script was stored or refused, and false if it should
// be tried again.
func (a *agent) offer(ctx context.Context, name string, content []byte) bool {
	var version int
	summary, err := checkOffer(name, content, a.secretValues())
	if err == nil {
		if version, err = a.claim.Offer(ctx, name, summary, string(content)); err != nil && proto.CodeOf(err) != proto.TooLarge {
			return false
		}
	}
	if err != nil {
		a.Report.Refused(report.Library)
		a.addNote("The offered script %.60q was refused: %v.", name, err)
	} else if version > 0 {
		a.notice("Offered %s, version %d, for the operator's review.", name, version)
	}
	return true
}
