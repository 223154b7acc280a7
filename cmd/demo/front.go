package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/pause"
)

// front is an MCP client of the demo's own front. The demo calls tools through it to learn when each game is ready.
type front struct {
	url   string
	token string // It is empty if the front needs no token.
}

func newFront(listenAddr, token string) *front {
	if addr, err := netip.ParseAddrPort(listenAddr); err == nil && addr.Addr().IsUnspecified() {
		listenAddr = fmt.Sprintf("127.0.0.1:%d", addr.Port())
	}
	return &front{url: "http://" + listenAddr, token: token}
}

// await calls a tool until its result has the text that is wanted.
func (f *front) await(ctx context.Context, tool, arguments, want string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	session, err := f.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()

	request := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}}
	for {
		result, err := session.CallTool(ctx, request)
		if err == nil {
			text := mcp.GetTextFromContent(result.Content[0])
			if !result.IsError && strings.Contains(text, want) {
				return nil
			}
			err = fmt.Errorf("it said %.300s", text)
		}
		if pause.For(ctx, 100*time.Millisecond) != nil {
			return fmt.Errorf("%s never showed %s: %w", tool, want, err)
		}
	}
}

func (f *front) connect(ctx context.Context) (*client.Client, error) {
	headers := map[string]string{}
	if f.token != "" {
		headers["Authorization"] = "Bearer " + f.token
	}
	session, err := client.NewStreamableHttpClient(f.url+"/mcp", transport.WithHTTPHeaders(headers))
	if err != nil {
		return nil, err
	}
	hello := mcp.InitializeParams{ProtocolVersion: mcp.LATEST_PROTOCOL_VERSION, ClientInfo: mcp.Implementation{Name: "waygate-demo"}}
	if err := session.Start(ctx); err != nil {
		return nil, err
	}
	if _, err := session.Initialize(ctx, mcp.InitializeRequest{Params: hello}); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}
