// Package toolset is the agent's only way to act: the hub's tools. It chooses
// which the model is offered, and the spokes enforce the role on each call.
package toolset

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// Toolset calls one server's tools, and those of other games that AI_EXTRA_TOOLS names.
type Toolset struct {
	catalog *rpc.Catalog
	setup   *setup.Setup
}

// New returns a Toolset for the tools in a catalog. The caller must run the catalog.
func New(catalog *rpc.Catalog, s *setup.Setup) *Toolset { return &Toolset{catalog, s} }

// Offer is the tools for one question.
type Offer struct {
	// Tools has a fixed order, since the prompt cache depends on it.
	Tools   []llm.Tool
	catalog *rpc.Catalog
	calls   map[string]rpc.Request
}

// For returns what a caller may use.
func (t *Toolset) For(caller proto.Principal) Offer {
	offer := Offer{catalog: t.catalog, calls: map[string]rpc.Request{}}
	for _, spoke := range t.catalog.Spokes() {
		for _, tool := range spoke.Manifest.Tools {
			call := rpc.Request{Game: spoke.Game, Name: tool.Name, Principal: caller}
			switch {
			case proto.IsScript(spoke.Game, tool.Name):
				// The model reaches it through run_script, and list_scripts leaves out what the player may not run.
			case t.isOwn(spoke) && caller.Role.Allows(tool.Role) && !t.isOff(tool):
				call.Instance = spoke.Instance
				offer.add(tool.Name, shortenFor(caller, tool), call)
			case t.isExtra(spoke, tool):
				call.Role = proto.Read
				offer.add(wire.FullName(spoke.Game, tool.Name), tool, call)
			}
		}
	}
	return offer
}

// MissingExtras returns the names in AI_EXTRA_TOOLS that no spoke offers as a read-only tool that
// chat may use.
func (t *Toolset) MissingExtras() []string {
	return slices.DeleteFunc(slices.Clone(t.setup.ExtraTools), t.For(proto.Principal{Role: proto.Read}).Has)
}

func (t *Toolset) isOwn(spoke rpc.Spoke) bool {
	return spoke.Game == setup.Game && spoke.Instance == t.setup.Instance
}

func (t *Toolset) isOff(tool wire.Tool) bool {
	return !t.setup.MemoryEnabled && (tool.Name == "remember" || tool.Name == "read_memory")
}

// isExtra reports whether chat may use a tool of another game. A call from chat names
// no owner, so an owner-scoped tool would show everyone's data unless it is public.
func (t *Toolset) isExtra(spoke rpc.Spoke, tool wire.Tool) bool {
	if tool.OwnerScoped && !tool.Public {
		return false
	}
	return tool.Role == proto.Read && tool.ReadOnly() && slices.Contains(t.setup.ExtraTools, wire.FullName(spoke.Game, tool.Name))
}

func (o *Offer) add(name string, tool wire.Tool, call rpc.Request) {
	if !o.Has(name) {
		o.calls[name] = call
		o.Tools = append(o.Tools, llm.Tool{Name: name, Description: tool.Description, InputSchema: tool.InputSchema})
	}
}

// Has reports whether a tool is on offer.
func (o Offer) Has(name string) bool {
	_, ok := o.calls[name]
	return ok
}

// Call calls a tool as the player. The model chooses nothing but its name and arguments.
func (o Offer) Call(ctx context.Context, name string, arguments json.RawMessage) (wire.Reply, error) {
	call, ok := o.calls[name]
	if !ok && proto.IsScript(setup.Game, name) {
		return wire.Reply{}, proto.Errorf(proto.NotFound, "%s is a script here: call run_script with that name, and its arguments in args.", name)
	}
	if !ok {
		return wire.Reply{}, proto.Errorf(proto.Forbidden, "%.64q is not one of the tools that this player may use.", name)
	}
	call.Arguments = arguments
	return o.catalog.Call(ctx, call)
}
