package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/wire"
)

// Tool is a listed tool.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Tools returns the tools that the caller may use, and the list as it came.
func (c *Client) Tools(ctx context.Context) ([]Tool, json.RawMessage, error) {
	var list struct{ Tools json.RawMessage }
	if err := c.request(ctx, mcp.MethodToolsList, params{}, nil, &list); err != nil {
		return nil, nil, err
	}
	var tools []Tool
	err := json.Unmarshal(list.Tools, &tools)
	return tools, list.Tools, err
}

// Progress is told how far a call has got. total is 0 if it is not known.
type Progress func(done, total float64, message string)

// Call calls a tool. A result that is marked as an error is returned as one.
// progress may be nil.
func (c *Client) Call(ctx context.Context, tool string, arguments json.RawMessage, progress Progress) (wire.Reply, error) {
	var result struct {
		IsError           bool
		StructuredContent json.RawMessage
		Content           []struct {
			Text string
			Data []byte
		}
	}
	if err := c.request(ctx, mcp.MethodToolsCall, params{Name: tool, Arguments: arguments}, progress, &result); err != nil {
		return wire.Reply{}, err
	}
	reply := wire.Reply{Result: result.StructuredContent}
	for _, content := range result.Content {
		if result.IsError {
			return wire.Reply{}, errors.New(content.Text)
		}
		if content.Data != nil {
			reply.PNG = content.Data
		}
	}
	return reply, nil
}

type params struct {
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Meta      struct {
		Version       string   `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities  struct{} `json:"io.modelcontextprotocol/clientCapabilities"`
		ProgressToken int      `json:"progressToken,omitempty"`
	} `json:"_meta"`
}

// request sends one request, and decodes its result. It uses the revision of MCP that needs no session.
func (c *Client) request(ctx context.Context, method mcp.MCPMethod, p params, progress Progress, into any) error {
	p.Meta.Version = mcp.ProtocolVersion20260728
	if progress != nil {
		p.Meta.ProgressToken = 1
	}
	encoded, err := wire.Marshal(p)
	if err != nil {
		return err
	}
	body, err := wire.Marshal(mcp.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1), Request: mcp.Request{Method: string(method)}, Params: json.RawMessage(encoded),
	})
	if err != nil {
		return err
	}

	outcome := ErrBroken // This is the outcome if no answer comes.
	onMessage := func(raw json.RawMessage) {
		var message struct {
			Method string
			Params struct {
				Progress, Total float64
				Message         string
			}
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		switch err := json.Unmarshal(raw, &message); {
		case err != nil:
			outcome = err
		case message.Error != nil:
			outcome = errors.New(message.Error.Message)
		case message.Result != nil:
			outcome = json.Unmarshal(message.Result, into)
		case message.Method == string(mcp.MethodNotificationProgress) && progress != nil:
			progress(message.Params.Progress, message.Params.Total, message.Params.Message)
		}
	}
	if err := c.Do(ctx, Exchange{Method: http.MethodPost, Header: ModernHeader(p.Meta.Version, method, encoded), Body: body, OnMessage: onMessage}); err != nil {
		return err
	}
	return outcome
}

// ModernHeader returns the HTTP headers that sessionless revisions of MCP require. They repeat parts of the
// request's body.
func ModernHeader(version string, method mcp.MCPMethod, params json.RawMessage) http.Header {
	header := http.Header{mcp.HeaderProtocolVersion: {version}}
	for name, value := range mcp.StandardHeaders(version, method, params) {
		header.Set(name, value)
	}
	return header
}
