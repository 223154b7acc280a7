package store

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
)

// The caps keep all histories within the bucket's 16 MiB, with room for the rest.
const (
	maxHistories    = 400
	maxHistoryBytes = 32 << 10
	historyLife     = 30 * 24 * time.Hour

	historyPrefix = "history."
)

// Exchange is a question, the tool calls that it led to, and the answer. History
// is trimmed by whole exchanges, so a call never loses its result.
type Exchange []llm.Message

// History is a player's latest exchanges, oldest first.
type History struct {
	Exchanges []Exchange
	// Private is true if an exchange may hold something that only this player may see.
	Private bool
}

// storedHistory is the stored form of a History.
type storedHistory struct {
	// Role and Operator are what the player had when the exchanges took place. The history is not
	// used once either changes. That way a player does not see what an operator saw, and cannot
	// plant instructions for an operator's conversation.
	Role     proto.Role `json:"role"`
	Operator bool       `json:"operator,omitempty"`
	// Private is nil in histories stored by earlier releases, which hid nothing from any player.
	Private   *bool      `json:"private,omitempty"`
	Exchanges []Exchange `json:"exchanges"`
}

// isFor reports whether a caller may continue this history.
func (h storedHistory) isFor(caller proto.Principal) bool {
	// A history without Private does not record whether its player was an operator.
	return h.Role == caller.Role && (h.Private == nil || h.Operator == caller.Player.Operator)
}

func historyKey(caller proto.Principal) string {
	p, _ := player.FromCaller(caller)
	return historyPrefix + base64.RawURLEncoding.EncodeToString([]byte(p.Key()))
}

// History returns at most limit exchanges of a caller who is in chat.
func (s *Store) History(ctx context.Context, caller proto.Principal, limit int) (History, error) {
	h, err := load[storedHistory](ctx, s, historyKey(caller))
	exchanges := h.Exchanges[max(0, len(h.Exchanges)-limit):]
	if err != nil || !h.isFor(caller) || len(exchanges) == 0 {
		return History{}, err
	}
	if h.Private == nil && !caller.Player.Operator {
		// The tool calls are dropped from such an old history. The player has read the answers, but
		// the tools' results can hold more of what is now hidden from them.
		for i, exchange := range exchanges {
			exchanges[i] = exchange.withoutToolCalls()
		}
	}
	return History{Exchanges: exchanges, Private: h.Private == nil || *h.Private}, nil
}

// SaveHistory replaces a caller's history with as many of the latest exchanges as fit.
func (s *Store) SaveHistory(ctx context.Context, caller proto.Principal, history History, limit int) error {
	exchanges := history.Exchanges[max(0, len(history.Exchanges)-limit):]
	for len(exchanges) > 0 && wire.Size(exchanges) > maxHistoryBytes {
		exchanges = exchanges[1:]
	}
	isNew := false
	err := update(ctx, s, historyKey(caller), func(h *storedHistory) bool {
		isNew = h.Role == ""
		*h = storedHistory{Role: caller.Role, Operator: caller.Player.Operator, Private: &history.Private, Exchanges: exchanges}
		return !isNew || len(exchanges) > 0
	})
	if err != nil || !isNew || len(exchanges) == 0 {
		return err
	}
	return s.Prune(ctx, time.Time{})
}
