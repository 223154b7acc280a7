package llm

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// Failure is a kind of failed request, with one message for the player and one for the operator.
type Failure struct {
	// Line is for the player.
	Line string
	// fix is for the operator. KEY_SETTING and URL_SETTING stand for the names of those settings.
	fix string
}

// Fix tells the operator what to do about the failure.
func (f Failure) Fix(s *setup.Setup) string {
	return strings.NewReplacer("KEY_SETTING", s.KeySetting, "URL_SETTING", s.URLSetting).Replace(f.fix)
}

var errContextFull = errors.New("the prompt, the tools and this question do not fit in AI_CONTEXT_TOKENS")

// The kinds of failure.
var (
	BadKey       = Failure{"My API key was not accepted. Please tell the server's owner.", "Check KEY_SETTING."}
	NoCredit     = Failure{"My account is out of credit. Please tell the server's owner.", "Add credit to the API account, or raise its spending limit."}
	UnknownModel = Failure{"My model was not found. Please tell the server's owner.", "Check AI_MODEL and URL_SETTING."}
	Throttled    = Failure{"I am getting too many requests. Please try again in a minute.", "If this lasts, lower AI_QUESTIONS_PER_MINUTE or raise the API account's rate limit."}
	Overloaded   = Failure{"The AI service is overloaded. Please try again in a minute.", "This usually passes by itself."}
	Rejected     = Failure{"The AI service did not accept that. Please tell the server's owner.", "Check that AI_MODEL supports tools, and AI_MAX_TOKENS."}
	NoTools      = Failure{"My model cannot use tools. Please tell the server's owner.", "Set AI_MODEL to one that supports tools, and start llama.cpp with --jinja."}
	ContextFull  = Failure{"That is too much for my model. Please ask for less.", "Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH=16384) and set AI_CONTEXT_TOKENS to it, or shorten the memory files."}
	TimedOut     = Failure{"That took too long, so I stopped. Please try again.", "If the model or a script is slow, raise AI_TIMEOUT."}
	Unreachable  = Failure{"I cannot reach the AI service. Please try again later.", "Check the network and URL_SETTING."}
)

// Diagnose classifies an error from Send or Check.
func Diagnose(err error) Failure {
	answer, answered := errors.AsType[*apiError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut
	case errors.Is(err, errContextFull):
		return ContextFull
	case !answered:
		return Unreachable
	case answer.status == http.StatusPaymentRequired, answer.says("billing_error", "insufficient_quota", "credit balance", "usage limits"):
		return NoCredit
	case answer.says("--jinja", "does not support tools", "support tool use"):
		return NoTools
	case answer.says("requires moderation"): // OpenRouter gives it the status of a bad key.
		return Rejected
	}
	switch answer.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return BadKey
	case http.StatusNotFound:
		return UnknownModel
	case http.StatusTooManyRequests:
		return Throttled
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return TimedOut
	}
	if answer.status >= http.StatusInternalServerError {
		return Overloaded
	}
	return Rejected
}

// says reports whether the error's type or message has one of the phrases. The
// status alone can mislead: an empty balance comes as 400 or 429, for example.
func (e *apiError) says(phrases ...string) bool {
	return plaintext.ContainsAny(strings.ToLower(e.Detail.Type+" "+e.Detail.Message), phrases...)
}
