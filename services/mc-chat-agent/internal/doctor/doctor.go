// Package doctor checks the chat agent's set-up.
package doctor

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

const (
	apiTimeout = 15 * time.Second
	// roomyContextTokens is a context size that holds an operator's tools, some history and a
	// long result.
	roomyContextTokens = 16_000
)

// Examine checks the settings, the model API, the budget and the memory files. It contacts the API
// only if chat would be answered.
func Examine(ctx context.Context, env service.Env) []service.Finding {
	s, err := setup.Parse(env.Settings, joinedAs(env))
	if err != nil {
		return []service.Finding{service.Outcome("settings", "", err)}
	}
	if reason := s.WhyOff(); reason != "" {
		return []service.Finding{{Check: "chat", Level: service.Note, Detail: "players get no answers", Fix: reason}, checkMemory(s)}
	}
	roles := service.Finding{Check: "roles", Detail: fmt.Sprintf("players have %s, and verified operators %s", s.PlayerRole, s.OpRole)}
	findings := []service.Finding{checkModel(ctx, s), roles, checkBudget(s), checkMemory(s)}
	if s.ContextTokens > 0 && s.ContextTokens < roomyContextTokens {
		findings = append(findings, service.Finding{
			Check: "context", Level: service.Note, Fix: llm.ContextFull.Fix(s),
			Detail: fmt.Sprintf("%d tokens leave little room for history and tools' results, and operators need more", s.ContextTokens),
		})
	}
	return findings
}

func checkModel(ctx context.Context, s *setup.Setup) service.Finding {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	err := llm.New(s).Check(ctx)
	if err == nil {
		return service.Finding{Check: "model", Detail: "the API knows " + s.Model}
	}
	failure := llm.Diagnose(err)
	switch {
	case failure == llm.UnknownModel && s.BaseURL != "":
		return service.Finding{
			Check: "model", Level: service.Note, Detail: "the server answers, but does not confirm that it has " + s.Model,
			Fix: "if questions fail, set AI_MODEL to one of its models",
		}
	case failure == llm.TimedOut:
		failure = llm.Unreachable // This check does not use AI_TIMEOUT.
	}
	return service.Finding{Check: "model", Level: service.Problem, Detail: fmt.Sprintf("%.500s", err), Fix: failure.Fix(s)}
}

func checkBudget(s *setup.Setup) service.Finding {
	if s.DailyTokens == 0 {
		return service.Finding{Check: "budget", Level: service.Note, Detail: "spending has no limit", Fix: "set AI_DAILY_TOKENS, unless the model is free"}
	}
	budget := store.BudgetOf(s)
	return service.Finding{Check: "budget", Detail: fmt.Sprintf("%d tokens a day: %d for each player, and %d for all unverified names together",
		budget.Tokens, budget.Share(), budget.UnverifiedShare())}
}

func checkMemory(s *setup.Setup) service.Finding {
	if !s.MemoryEnabled {
		return service.Finding{Check: "memory", Level: service.Note, Detail: "turned off by AI_MEMORY_ENABLED"}
	}
	files := s.ServerPath + " and " + s.CapabilityPath
	if _, err := s.Memory().Read(proto.Principal{}); err != nil {
		return service.Finding{Check: "memory", Level: service.Problem, Detail: err.Error(), Fix: "check " + files}
	}
	return service.Finding{Check: "memory", Detail: files}
}

// joinedAs reads the instance from NATS_URL, since a doctor has no connection.
func joinedAs(env service.Env) string {
	address, err := url.Parse(env.Settings["NATS_URL"])
	if err != nil {
		return ""
	}
	return bus.ParseUser(address.User.Username()).Instance
}
