package toolset

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// Server returns what the catalog knows of this server's mc-rcon.
func (t *Toolset) Server() rpc.Spoke {
	for _, spoke := range t.catalog.Spokes() {
		if t.isOwn(spoke) && spoke.Service == "mc-rcon" {
			return spoke
		}
	}
	return rpc.Spoke{State: wire.Offline}
}

// Send shows text in chat on a player's behalf: to one account or, if to is
// empty, to all. It is the agent's own act, so it has the write role.
func (t *Toolset) Send(ctx context.Context, caller proto.Principal, to, text string) error {
	arguments, err := wire.Marshal(struct {
		Text   string `json:"text"`
		Player string `json:"player,omitempty"`
	}{text, to})
	if err != nil {
		return err
	}
	_, err = t.callAs(ctx, caller, proto.Write, "send_message", arguments)
	return err
}

// Log is mc-rcon's view of the server's log, where questions come from.
type Log struct {
	Usable bool   `json:"usable"`
	Detail string `json:"detail,omitempty"`
}

// Log asks mc-rcon about the log.
func (t *Toolset) Log(ctx context.Context, caller proto.Principal) Log {
	status, err := t.serverStatus(ctx, caller)
	if err != nil {
		return Log{Detail: "mc-rcon did not say: " + err.Error()}
	}
	return status.Log
}

// IsAbsent reports whether the server says that no account of the caller's name is online.
func (t *Toolset) IsAbsent(ctx context.Context, caller proto.Principal) bool {
	status, err := t.serverStatus(ctx, caller)
	return err == nil && status.Players != nil &&
		!slices.ContainsFunc(status.Players.Names, func(name string) bool { return strings.EqualFold(name, caller.Player.Name) })
}

// serverStatus is the part of server_status's result that the agent reads.
type serverStatus struct {
	Log     Log `json:"log"`
	Players *struct {
		Names []string `json:"names"`
	} `json:"players"`
}

func (t *Toolset) serverStatus(ctx context.Context, caller proto.Principal) (status serverStatus, err error) {
	reply, err := t.callAs(ctx, caller, proto.Read, "server_status", nil)
	if err == nil {
		err = json.Unmarshal(reply.Result, &status)
	}
	return status, err
}

// callAs calls one of mc-rcon's tools for a caller, in a role that the agent chooses.
func (t *Toolset) callAs(ctx context.Context, caller proto.Principal, role proto.Role, tool string, arguments json.RawMessage) (wire.Reply, error) {
	caller.Role = role
	return t.catalog.Call(ctx, rpc.Request{Game: setup.Game, Instance: t.setup.Instance, Name: tool, Arguments: arguments, Principal: caller})
}
