package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/web"
)

const oauthBeta = "oauth-2025-04-20"

// agentFields are what coding agents send beyond a plain client.
type agentFields struct {
	Metadata          json.RawMessage `json:"metadata"`
	Thinking          json.RawMessage `json:"thinking"`
	OutputConfig      json.RawMessage `json:"output_config"`
	ContextManagement json.RawMessage `json:"context_management"`
	ToolChoice        json.RawMessage `json:"tool_choice"`
	Temperature       *float64        `json:"temperature"`
}

func betas(r *http.Request) []string {
	return strings.FieldsFunc(r.Header.Get("Anthropic-Beta"), func(c rune) bool { return c == ',' || c == ' ' })
}

// checkAgentFields refuses the fields that only coding agents send, if the request neither streams
// nor asks for a beta. It also refuses a beta's fields without that beta.
func (r Request) checkAgentFields(betas []string) error {
	asked := func(feature string) bool {
		return slices.ContainsFunc(betas, func(beta string) bool { return strings.HasPrefix(beta, feature) })
	}
	if !r.Stream && len(betas) == 0 && !reflect.ValueOf(r.agentFields).IsZero() {
		return errors.New("unknown field: this one is known only from coding agents")
	}
	if r.ContextManagement != nil && !asked("context-management-") {
		return errors.New("context_management: extra inputs are not permitted")
	}
	for i, message := range r.Messages {
		if (message.Role == "system" || message.OutputConfig != nil) && !asked("claude-code-") {
			return fmt.Errorf("messages.%d: unexpected role %q, or output_config", i, message.Role)
		}
	}
	return nil
}

// reportPlan sets the headers that give a Claude subscription's limit status and reset time.
func reportPlan(w http.ResponseWriter, status string, resets time.Time) {
	w.Header().Set("Anthropic-Ratelimit-Unified-Status", status)
	w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(resets.Unix()))
	w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
}

func (s *Server) countTokens(w http.ResponseWriter, r *http.Request) {
	request, ok := accept(s, w, r, func(body []byte) (request Request, err error) {
		err = decodeStrictly(body, &request)
		return request, err
	})
	if ok && knownModel(w, request.Model) {
		web.WriteJSON(w, http.StatusOK, map[string]int{"input_tokens": request.Tokens()})
	}
}
