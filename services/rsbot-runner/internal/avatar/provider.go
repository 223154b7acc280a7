package avatar

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
)

// Provider is a kind of credential. An owner has at most one of each.
type Provider string

// These are the providers.
const (
	// Anthropic is an API key.
	Anthropic Provider = "anthropic"
	// ClaudePlan is the token of the owner's own Claude subscription.
	ClaudePlan Provider = "claude-plan"
	// OpenAI is an API key for OpenAI, or for any server that speaks its chat completions.
	OpenAI Provider = "openai"
)

// Providers lists every provider.
var Providers = []Provider{Anthropic, ClaudePlan, OpenAI}

// Credential is an owner's key or token for a model provider.
type Credential struct {
	Provider Provider
	Secret   string
	// BaseURL is for OpenAI only, and ends where /chat/completions would follow.
	BaseURL string
	// Price is for OpenAI only, whose models Waygate cannot know. Nil means unknown.
	Price *Price
}

// Price is the cost of a million tokens.
type Price struct{ Input, Output Money }

// MaxPrice is the most that a million tokens may cost. It keeps a charge from overflowing.
const MaxPrice = 10_000 * Dollar

// Rates are the prices of a million tokens of each kind.
type Rates struct{ Input, Output, CacheRead Money }

// Usage is the tokens and money that model requests used. Input leaves out the cached tokens.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int64
	// Cost counts against the owner's budget. Estimated is the part of it that the provider did not report.
	Cost, Estimated Money
	// Unanswered is what requests that got no answer may have cost. It is not part of Cost.
	Unanswered Money
}

// Fault is why a turn did not finish, as an engine or the model proxy saw it.
type Fault struct {
	Kind    FaultKind
	Message string
	// Internal is true if the message is the engine's own output, such as a stack trace, and so only for the log.
	Internal bool
	// Until is when the provider says that a limit ends, or zero if it did not say. It may be in the past or far in
	// the future.
	Until time.Time
}

// FaultKind groups faults by what cures them.
type FaultKind string

// These are the kinds.
const (
	BadKey FaultKind = "bad_key"
	// NoCredit is also what an engine reports when the proxy refuses it for a spent budget.
	NoCredit     FaultKind = "no_credit"
	RateLimited  FaultKind = "rate_limited"
	PlanLimit    FaultKind = "plan_limit"
	UnknownModel FaultKind = "unknown_model"
	// LostSession is a session that is gone, damaged or too long to go on. A new one will work.
	LostSession FaultKind = "lost_session"
	// Rejected is a request that the provider will not take, for a reason that Waygate does not know.
	Rejected FaultKind = "rejected"
	// Crashed is any other fault. It may be temporary.
	Crashed FaultKind = "crashed"
)

// Money is an amount in millionths of a US dollar.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1_000_000

// Dollars returns the amount in dollars, for display.
func (m Money) Dollars() float64 { return float64(m) / float64(Dollar) }

// validAmount matches dollars with a decimal point or a decimal comma, which is all that many phones' number pads
// offer. Three digits after a comma could be thousands, so they are refused.
var validAmount = regexp.MustCompile(`^\$?(\d{0,6})(?:\.(\d{0,6})|,(\d{1,2}))?$`)

// ParseMoney reads an amount of US dollars. The argument what names the amount in the error, as in
// "The budget".
func ParseMoney(what, text string) (Money, error) {
	parts := validAmount.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || parts[1]+parts[2]+parts[3] == "" {
		return 0, proto.Errorf(proto.InvalidArguments, "%s must be an amount in US dollars, such as 5 or 2.50.", what)
	}
	millionths := (parts[2] + parts[3] + "000000")[:6]
	value, err := strconv.ParseInt(parts[1]+millionths, 10, 64)
	return Money(value), err
}

// ParsePrice reads the prices of a million input and output tokens. It returns nil if neither is given.
func ParsePrice(input, output string) (price *Price, err error) {
	if input == "" && output == "" {
		return nil, nil
	}
	price = &Price{}
	if price.Input, err = ParseMoney("The input price", input); err != nil {
		return nil, err
	}
	price.Output, err = ParseMoney("The output price", output)
	return price, err
}
