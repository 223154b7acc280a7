// Package tools holds the handlers of the chat agent's contracts in proto/tools/mc.
package tools

import (
	"context"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/memory"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// handlers has one method for each tool. They use the agent's settings, store and toolset.
type handlers struct{ *agent.Agent }

// Register adds every tool to the spoke.
func Register(s *spoke.Spoke, a *agent.Agent) {
	h := handlers{a}
	spoke.Handle(s, proto.Contract(setup.Game, "remember"), h.remember)
	spoke.Handle(s, proto.Contract(setup.Game, "read_memory"), h.readMemory)
	spoke.Handle(s, proto.Contract(setup.Game, "get_ai_chat_status"), h.status)
}

var errMemoryOff = spoke.Errorf(spoke.NotConfigured, "Memory is turned off. The operator can remove AI_MEMORY_ENABLED to turn it on.")

type rememberArgs struct {
	Content string       `json:"content"`
	Scope   memory.Scope `json:"scope"`
	Shared  *bool        `json:"shared"`
}

// isShared reports whether a note goes where every player can read it. By default a note is shared
// only if it comes from chat, where all players saw it, and its author has the write role. The
// agent asks for a private note instead when its conversation holds something private.
func (in rememberArgs) isShared(caller proto.Principal) bool {
	if in.Shared != nil {
		return *in.Shared
	}
	return caller.Kind == proto.KindChat && caller.Role.Allows(spoke.Write)
}

type rememberResult struct {
	Saved  string `json:"saved"`
	Shared bool   `json:"shared"`
}

func (h handlers) remember(ctx context.Context, call *spoke.Call, in rememberArgs) (rememberResult, error) {
	if !h.Setup.MemoryEnabled {
		return rememberResult{}, errMemoryOff
	}
	note := memory.Note{Caller: call.Principal(), Content: in.Content, Scope: in.Scope, Shared: in.isShared(call.Principal()), At: time.Now()}
	if !note.Shared {
		call.MarkPrivate()
	} else if err := call.Require(ctx, spoke.Write); err != nil {
		return rememberResult{}, err
	}
	line, err := h.Setup.Memory().Add(ctx, note)
	return rememberResult{line, note.Shared}, err
}

type readArgs struct {
	Scope memory.Scope `json:"scope"`
}

type readResult struct {
	Server     string `json:"server,omitempty"`
	Capability string `json:"capability,omitempty"`
	OwnNotes   string `json:"own_notes,omitempty"`
	Note       string `json:"note,omitempty"`
}

func (h handlers) readMemory(_ context.Context, call *spoke.Call, in readArgs) (readResult, error) {
	if !h.Setup.MemoryEnabled {
		return readResult{}, errMemoryOff
	}
	contents, problem := h.Setup.Memory().Read(call.Principal())
	result := readResult{OwnNotes: contents.OwnNotes}
	if result.OwnNotes != "" {
		call.MarkPrivate()
	}
	if in.Scope != memory.Capability {
		result.Server = contents.Server
	}
	if in.Scope != memory.Server {
		result.Capability = contents.Capability
	}
	if problem != nil {
		result.Note = problem.Error()
	}
	return result, nil
}
