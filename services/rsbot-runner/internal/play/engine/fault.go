package engine

import (
	"net/http"
	"regexp"
	"sync"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

var (
	outOfCredit = regexp.MustCompile(`(?i)credit balance|insufficient.quota|exceeded your current quota|API usage limits`)
	// deadEnd matches the errors that a session would get again on every later turn: that it is too long even to
	// compact, or that its history is malformed.
	deadEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)prompt is too long|context.(length|window|limit)|too large to compact|request too large|autocompact is thrashing|\bmessages(:|[.\[]\d+)`)
	})
	// overRateLimit matches OpenAI's 429 for a request that is larger than a whole minute's tokens. No wait lets it pass.
	overRateLimit = regexp.MustCompile(`(?i)^request too large`)
	// noSession matches what opencode prints, on stderr only, when its session store is missing or damaged.
	noSession = regexp.MustCompile(`(?i)session not found|database disk image is malformed|file is not a database`)
)

// apiFault classifies a model request's failure. Status is zero if unknown.
func apiFault(status int, message string) *avatar.Fault {
	fault := &avatar.Fault{Kind: avatar.Crashed, Message: clip(message, maxMessageBytes)}
	switch {
	case status == http.StatusUnauthorized:
		fault.Kind = avatar.BadKey
	case status == http.StatusPaymentRequired, outOfCredit.MatchString(message):
		fault.Kind = avatar.NoCredit
	case status == http.StatusTooManyRequests && !overRateLimit.MatchString(message):
		fault.Kind = avatar.RateLimited
	case status == http.StatusNotFound:
		fault.Kind = avatar.UnknownModel
	case status == http.StatusRequestEntityTooLarge, deadEnd().MatchString(message):
		fault.Kind = avatar.LostSession
	case status == http.StatusBadRequest, status == http.StatusForbidden, status == http.StatusUnprocessableEntity:
		fault.Kind = avatar.Rejected
	}
	return fault
}

// silentFault explains a turn that ended badly without an event to say why.
func silentFault(exitErr error, stderr string) *avatar.Fault {
	fault := &avatar.Fault{Kind: avatar.Crashed, Message: "the engine ended without finishing its turn", Internal: true}
	if exitErr != nil {
		fault.Message = clip(exitErr.Error(), maxMessageBytes)
	}
	if noSession.MatchString(stderr) {
		fault.Kind = avatar.LostSession
	}
	if last := tail(stderr, maxMessageBytes); last != "" {
		fault.Message += ": " + last
	}
	return fault
}
