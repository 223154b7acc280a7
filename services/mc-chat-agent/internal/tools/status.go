package tools

import (
	"context"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/toolset"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/memory"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// logTimeout keeps a Minecraft server that hangs from holding up the rest of the status.
const logTimeout = 5 * time.Second

type status struct {
	Listening  bool            `json:"listening"`
	Detail     string          `json:"detail"`
	Model      string          `json:"model"`
	Prefix     string          `json:"prefix"`
	PlayerRole spoke.Role      `json:"player_role"`
	OpRole     spoke.Role      `json:"op_role"`
	Log        logStatus       `json:"log"`
	Memory     memoryStatus    `json:"memory"`
	History    *historyStatus  `json:"history,omitempty"`
	Today      *dayStatus      `json:"today,omitempty"`
	LastError  *agent.Incident `json:"last_error,omitempty"`
}

type logStatus struct {
	toolset.Log
	Path string `json:"path,omitempty"`
}

type memoryStatus struct {
	Enabled        bool   `json:"enabled"`
	MaxBytes       int    `json:"max_bytes"`
	ServerPath     string `json:"server_path,omitempty"`
	CapabilityPath string `json:"capability_path,omitempty"`
	NotesPath      string `json:"notes_path,omitempty"`
}

type historyStatus struct {
	Players      int `json:"players"`
	Exchanges    int `json:"exchanges"`
	MaxExchanges int `json:"max_exchanges"`
}

type dayStatus struct {
	store.Usage
	Budget       int64 `json:"budget"`
	PlayerBudget int64 `json:"player_budget"`
}

func (h handlers) status(ctx context.Context, call *spoke.Call, _ struct{}) (status, error) {
	s, now := h.Setup, h.Status()
	result := status{
		Listening: now.Listening, Detail: now.Detail, LastError: now.LastError,
		Model: s.Model, Prefix: s.Prefix, PlayerRole: s.PlayerRole, OpRole: s.OpRole,
		Memory: memoryStatus{s.MemoryEnabled, memory.MaxSharedBytes, s.ServerPath, s.CapabilityPath, s.NotesDir},
	}
	if players, exchanges, err := h.Store.HistorySize(ctx); err != nil {
		result.Detail += " History cannot be read: " + err.Error()
	} else {
		result.History = &historyStatus{players, exchanges, s.MaxContext}
	}
	if usage, err := h.Store.Today(ctx); err != nil {
		result.Detail += " Today's use cannot be read: " + err.Error()
	} else {
		result.Today = &dayStatus{usage, s.DailyTokens, store.BudgetOf(s).Share()}
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	result.Log = logStatus{h.Tools.Log(ctx, call.Principal()), s.LogPath}

	if call.Kind == proto.KindChat {
		return result.forChat(), nil
	}
	return result, nil
}

// forChat leaves out the host's paths and addresses, which errors can hold too.
func (s status) forChat() status {
	s.Detail, s.LastError = "Paths and errors are not shown in chat.", nil
	s.Log = logStatus{Log: toolset.Log{Usable: s.Log.Usable}}
	s.Memory = memoryStatus{Enabled: s.Memory.Enabled, MaxBytes: s.Memory.MaxBytes}
	return s
}
