package modelproxy

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	openAIURL = "https://api.openai.com/v1"
	// minSecretBytes is the length of the shortest secret. A shorter one could be an ordinary word,
	// which would then be redacted from answers.
	minSecretBytes = 8
	maxSecretBytes = 4096
	maxURLBytes    = 500
)

var (
	// secretLabel matches a prefix that is often copied along with a secret, such as "export
	// API_KEY=" or "Bearer ".
	secretLabel = regexp.MustCompile(`^(?:(?:export\s+)?[A-Z_]+_(?:KEY|TOKEN)\s*=|(?i:(?:authorization:\s*)?bearer\s|x-api-key:))`)
	secretShape = regexp.MustCompile(`^[!#-\[\]-~]+$`) // This is printable ASCII without space, quote and backslash.
)

// CheckCredential returns a credential as it should be stored, without what
// people paste around it. An error never quotes the secret or the URL.
func CheckCredential(c avatar.Credential) (avatar.Credential, error) {
	c.Secret = trimPasted(secretLabel.ReplaceAllString(trimPasted(c.Secret), ""))
	c.BaseURL = trimPasted(c.BaseURL)
	if c.Provider == avatar.ClaudePlan {
		// Remove all white space, because a terminal wraps the long token that Claude Code prints.
		c.Secret = strings.Join(strings.Fields(c.Secret), "")
	}
	problem := cmp.Or(secretProblem(c.Secret), providerProblem(c))
	if problem == "" && c.Provider == avatar.OpenAI {
		c.BaseURL, problem = cleanURL(cmp.Or(c.BaseURL, openAIURL))
	}
	if problem != "" {
		return avatar.Credential{}, proto.Errorf(proto.InvalidArguments, "%s", problem)
	}
	return c, nil
}

// responsesOnly matches OpenAI's models from GPT-5.4 on, which refuse tools in chat completions.
var responsesOnly = regexp.MustCompile(`^gpt-(5\.[4-9]|[6-9])`)

// NeedsResponsesAPI reports whether a model must be asked through OpenAI's Responses API. That holds at
// OpenAI itself, and for its current models behind a gateway. Other servers may have only chat completions.
func NeedsResponsesAPI(c avatar.Credential, model string) bool {
	return c.Provider == avatar.OpenAI && (strings.HasPrefix(c.BaseURL, openAIURL) || responsesOnly.MatchString(model))
}

func trimPasted(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark) || r == '`'
	})
}

func secretProblem(secret string) string {
	switch {
	case len(secret) < minSecretBytes:
		return "the key is missing or under 8 characters: paste all of it, or no-key-needed for a server that asks for none"
	case len(secret) > maxSecretBytes:
		return "the key is over 4096 characters: paste the key alone"
	case !secretShape.MatchString(secret):
		return "the key holds a space, a line break or another character that no key has: copy it again, alone"
	}
	return ""
}

// providerProblem returns why a credential does not suit its provider, or "".
func providerProblem(c avatar.Credential) string {
	isPlanToken := strings.HasPrefix(c.Secret, "sk-ant-oat")
	switch {
	case isPlanToken && c.Provider != avatar.ClaudePlan:
		return "this is a Claude plan's token, which is only for Claude Code: add it as claude-plan"
	case c.Provider == avatar.OpenAI:
		if p := c.Price; p != nil && (min(p.Input, p.Output) < 0 || max(p.Input, p.Output) > avatar.MaxPrice) {
			return "a price must be from 0 to 10000 dollars for a million tokens"
		}
	case c.Provider != avatar.Anthropic && c.Provider != avatar.ClaudePlan:
		return "the provider must be anthropic, claude-plan or openai"
	case c.BaseURL != "" || c.Price != nil:
		return "a URL and a price are only for the openai provider: leave them out"
	case c.Provider == avatar.ClaudePlan && !isPlanToken:
		return "a Claude plan's token starts with sk-ant-oat: get one with `claude setup-token`, or add an API key as anthropic"
	case !strings.HasPrefix(c.Secret, "sk-ant-"), strings.HasPrefix(c.Secret, "sk-ant-admin"):
		return "an Anthropic API key starts with sk-ant-api: create one in the Claude Console, under API keys"
	}
	return ""
}

// cleanURL returns a base URL that ends where /chat/completions would follow.
func cleanURL(text string) (base, problem string) {
	u, ok := config.ParseWebURL(text)
	switch {
	case !ok || len(text) > maxURLBytes || u.Hostname() == "":
		return "", "the URL must start with https:// or http:// and have at most 500 characters, such as " + openAIURL
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return "", "the URL must have no user, password, ? or #: give the key on its own"
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/chat/completions"), "/responses"), ""
}
