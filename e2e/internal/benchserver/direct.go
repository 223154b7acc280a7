package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/waygate/waygate/e2e/internal/benchgame"
	"github.com/waygate/waygate/internal/wire"
)

// serveDirectly serves the tool with mcp-go alone, as the baseline. It has no tokens, roles,
// metrics or audit log.
func serveDirectly(ctx context.Context, addr string) error {
	tools := server.NewMCPServer("direct", "1", server.WithInputSchemaValidation())
	name := wire.FullName(benchgame.Game, benchgame.ReadTool)
	tools.AddTool(mcp.NewToolWithRawSchema(name, "Lists items.", json.RawMessage(benchgame.InputSchema)), look)

	web := &http.Server{Addr: addr, Handler: server.NewStreamableHTTPServer(tools)}
	context.AfterFunc(ctx, func() { web.Close() })
	if err := web.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// look handles a call in the cheapest way that mcp-go allows: it decodes the raw arguments, and
// encodes the result only once.
func look(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var in benchgame.Arguments
	if err := json.Unmarshal(call.Params.RawArguments, &in); err != nil {
		return nil, err
	}
	body, err := json.Marshal(benchgame.Answer(in))
	if err != nil {
		return nil, err
	}
	result := mcp.NewToolResultText(string(body))
	if in.Count == benchgame.LargeCount {
		result.RawStructuredContent = body
	}
	return result, nil
}
