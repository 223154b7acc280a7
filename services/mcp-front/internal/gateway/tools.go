package gateway

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// errorMetaKey holds a failed call's code in the result's _meta. It cannot go
// in structuredContent, which clients check against the output schema.
const errorMetaKey = "waygate/error"

// approvalMetaKey holds the id, link and expiry of the request that a call waits for.
const approvalMetaKey = "waygate/approval"

// notifier sends a notification that belongs to a running call.
type notifier func(method string, params map[string]any) // params is a map because mcp-go takes no struct.

func (g *Gateway) toolHandler(tool listedTool) server.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return toolResult(g.callTool(ctx, tool, call.Params, func(method string, params map[string]any) {
			// A client that reads slowly misses reports, not the result.
			_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, method, params)
		})), nil
	}
}

func toolResult(reply wire.Reply, err error) *mcp.CallToolResult {
	if err != nil {
		return errorResult(err)
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(reply.Result))}, RawStructuredContent: reply.Result}
	if len(reply.PNG) > 0 {
		result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(reply.PNG), "image/png"))
	}
	return result
}

func (g *Gateway) callTool(ctx context.Context, tool listedTool, params mcp.CallToolParams, notify notifier) (_ wire.Reply, err error) {
	started := time.Now()
	defer func() { g.metrics.observe(tool.game, tool.Name, err, time.Since(started)) }()

	if game := tool.eventsGame(access.From(ctx)); game != "" {
		return g.readGameEvents(ctx, tool, game, params)
	}
	arguments, err := takeInstance(params.RawArguments)
	if err != nil {
		return wire.Reply{}, err
	}
	req := request(ctx, tool.game, arguments.instance, tool.Name)
	req.Principal = principalFor(access.From(ctx), tool.Tool)
	if err := g.authorize(ctx, req, roleToCall(access.From(ctx), tool.Tool)); err != nil {
		return wire.Reply{}, err
	}
	// A write with a blank instance is refused if the game has several. It would otherwise go to
	// whichever instance is the only one to offer the tool.
	if blank := arguments.own.CheckForWrite(); blank != nil && req.Instance == "" && !tool.ReadOnly() && g.hasSeveralInstances(tool.game) {
		return wire.Reply{}, proto.Errorf(proto.InvalidArguments, "%s is empty, so nothing was done; give one of: %s",
			wire.InstanceArgument, strings.Join(tool.instances, ", "))
	}
	req.Arguments = arguments.forSpoke
	if params.Meta != nil && params.Meta.ProgressToken != nil {
		req.Progress = progressSender(params.Meta.ProgressToken, notify)
	}
	return g.Catalog.Call(ctx, req)
}

// hasSeveralInstances reports whether more than one instance of a game is set up.
func (g *Gateway) hasSeveralInstances(game string) bool {
	instances := map[string]bool{}
	for _, spoke := range g.Catalog.Spokes() {
		if spoke.Game == game && !spoke.Manifest.Placeholder {
			instances[spoke.Instance] = true
		}
	}
	return len(instances) > 1
}

func progressSender(token mcp.ProgressToken, notify notifier) func(wire.ProgressReport) {
	return func(report wire.ProgressReport) {
		params := map[string]any{"progressToken": token, "progress": report.Done}
		if report.Total > 0 {
			params["total"] = report.Total
		}
		if report.Message != "" {
			params["message"] = report.Message
		}
		notify(string(mcp.MethodNotificationProgress), params)
	}
}

func errorResult(err error) *mcp.CallToolResult {
	code := proto.CodeOf(err)
	result := mcp.NewToolResultError(string(code) + ": " + err.Error())
	meta := map[string]any{errorMetaKey: code}
	if approval := proto.ApprovalOf(err); approval != nil {
		meta[approvalMetaKey] = approval
	}
	result.Meta = mcp.NewMetaFromMap(meta)
	return result
}
