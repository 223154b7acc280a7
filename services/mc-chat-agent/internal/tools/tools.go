// Package tools holds the handlers of the chat agent's contracts in proto/tools/mc.
package tools

import (
	"context"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/toolset"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/memory"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// Parts is what the tools report on.
type Parts struct {
	Setup *setup.Setup
	Agent *agent.Agent
	Store *store.Store
	Tools *toolset.Toolset
}

// Register adds every tool to the spoke.
func Register(s *spoke.Spoke, p Parts) {
	spoke.Handle(s, proto.Contract(setup.Game, "remember"), p.remember)
	spoke.Handle(s, proto.Contract(setup.Game, "read_memory"), p.readMemory)
	spoke.Handle(s, proto.Contract(setup.Game, "get_ai_chat_status"), p.status)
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

func (p Parts) remember(ctx context.Context, call *spoke.Call, in rememberArgs) (rememberResult, error) {
	if !p.Setup.MemoryEnabled {
		return rememberResult{}, errMemoryOff
	}
	note := memory.Note{Caller: call.Principal(), Content: in.Content, Scope: in.Scope, Shared: in.isShared(call.Principal()), At: time.Now()}
	if !note.Shared {
		call.MarkPrivate()
	} else if err := call.Require(ctx, spoke.Write); err != nil {
		return rememberResult{}, err
	}
	line, err := p.Setup.Memory().Add(ctx, note)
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

func (p Parts) readMemory(_ context.Context, call *spoke.Call, in readArgs) (readResult, error) {
	if !p.Setup.MemoryEnabled {
		return readResult{}, errMemoryOff
	}
	contents, problem := p.Setup.Memory().Read(call.Principal())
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
