package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
)

// These are the limits of recent_log.
const (
	defaultLogLines = 100
	maxLogLine      = 2000
)

type logArgs struct {
	Limit    int    `json:"limit"`
	Contains string `json:"contains"`
}

type logResult struct {
	Lines []string `json:"lines"`
	More  bool     `json:"more"`
	Note  string   `json:"note,omitempty"`
}

// recentLog reads the log from its end, until it has enough lines or the result is full.
func (h handlers) recentLog(_ context.Context, call *spoke.Call, in logArgs) (logResult, error) {
	call.MarkPrivate() // The log holds players' addresses and positions.
	result := logResult{Lines: []string{}}
	if h.server.Setup.LogPath == "" {
		return result, spoke.Errorf(spoke.NotConfigured, "%s", status.LogUnset)
	}
	var budget wire.Budget
	wanted := strings.ToLower(in.Contains)
	err := gamelog.Backward(h.server.Setup.LogPath, func(line string) bool {
		line = gamelog.Clean(line)
		if !strings.Contains(strings.ToLower(line), wanted) {
			return true
		}
		if kept := plaintext.Clip(line, maxLogLine); len(kept) < len(line) {
			line = fmt.Sprintf("%s… (%d more bytes)", kept, len(line)-len(kept))
		}
		if !budget.Fits(line) || len(result.Lines) == cmp.Or(in.Limit, defaultLogLines) {
			result.More = true
			return false
		}
		result.Lines = append(result.Lines, line)
		return true
	})
	if errors.Is(err, gamelog.ErrOlderUnread) {
		result.More, result.Note = true, err.Error()
	} else if err != nil {
		return result, gamelog.Unreadable(err)
	}
	slices.Reverse(result.Lines)
	return result, nil
}
