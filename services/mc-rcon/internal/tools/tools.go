// Package tools holds the handlers of mc-rcon's MCP tools, whose contracts are in
// proto/tools/mc. Each handler passes its call on to the server's instance.Instance.
package tools

import (
	"context"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/output"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
)

// Register adds every tool and resource to the spoke.
func Register(s *spoke.Spoke, server *instance.Instance, monitor *status.Monitor) {
	h := handlers{server, monitor}
	spoke.Handle(s, proto.Contract(setup.Game, "run_command"), h.runCommand)
	h.registerScripts(s)
	spoke.Handle(s, proto.Contract(setup.Game, "server_status"), h.serverStatus)
	spoke.Handle(s, proto.Contract(setup.Game, "send_message"), h.sendMessage)
	spoke.Handle(s, proto.Contract(setup.Game, "recent_log"), h.recentLog)

	resource := spoke.Resource{Name: status.Topic, Title: "Minecraft server status", Description: "Version, players, time, and which of RCON, log and world are usable."}
	spoke.HandleResource(s, resource, func(ctx context.Context, call *spoke.Call) (status.Status, error) {
		return h.serverStatus(ctx, call, struct{}{})
	})
}

// handlers has one method for each tool.
type handlers struct {
	server  *instance.Instance
	monitor *status.Monitor
}

// scriptCall adapts a spoke.Call to toolbox.Call.
type scriptCall struct{ *spoke.Call }

func (c scriptCall) Who() proto.Principal { return c.Principal() }

func (c scriptCall) Progress(done, total int, message string) {
	c.Call.Progress(float64(done), float64(total), message)
}

func (h handlers) runCommand(ctx context.Context, call *spoke.Call, in output.Request) (output.Page, error) {
	return h.server.RunCommand(ctx, scriptCall{call}, in)
}

func (h handlers) serverStatus(ctx context.Context, call *spoke.Call, _ struct{}) (status.Status, error) {
	now := h.monitor.Check(ctx)
	if call.Kind == proto.KindChat { // The details name the host's files and addresses.
		now.RCON.Detail, now.Log.Detail, now.World.Detail = "", "", ""
	}
	return now, nil
}

type messageArgs struct {
	Text   string `json:"text"`
	Player string `json:"player"`
}

type messageResult struct {
	Messages int    `json:"messages"`
	Note     string `json:"note,omitempty"`
}

func (h handlers) sendMessage(ctx context.Context, _ *spoke.Call, in messageArgs) (result messageResult, err error) {
	result.Messages, err = h.server.Game.Tell(ctx, in.Player, in.Text)
	if result.Messages == 0 {
		result.Note = "Nobody is online, so nobody saw it."
	}
	return result, err
}
