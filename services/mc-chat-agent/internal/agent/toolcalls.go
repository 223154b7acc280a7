package agent

import (
	"context"
	"fmt"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/metrics"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
)

// These limits cap a question's tool calls and results, because each result is paid for again in
// every later request of that question.
const (
	maxToolCalls   = 50
	maxResultBytes = 16 << 10
	// maxResultsBytes is for a whole question. Past it, a result still gets minResultBytes.
	maxResultsBytes = 48 << 10
	minResultBytes  = 500
)

// runTools runs calls in order, and gives each a result whatever happens.
func (c *conversation) runTools(ctx context.Context, calls []llm.Block) llm.Message {
	var results llm.Message
	// In a small context the results share two thirds of what is left, so that another round still fits.
	share := c.request(nil).Room() / 3 * 2 / len(calls)
	for _, call := range calls {
		text, err := c.runTool(ctx, call)
		if err != nil {
			text = fmt.Sprintf("%s: %s", proto.CodeOf(err), err)
		}
		results.Blocks = append(results.Blocks, llm.Block{Kind: llm.ToolResult, ID: call.ID, Text: c.fit(text, share), IsError: err != nil})
	}
	return results
}

func (c *conversation) runTool(ctx context.Context, call llm.Block) (string, error) {
	if c.toolCalls++; c.toolCalls > maxToolCalls {
		return "", proto.Errorf(proto.TooLarge, "One question may make %d tool calls, so this was not run. Tell the player how far you got.", maxToolCalls)
	}
	if call.Malformed {
		return "", proto.Errorf(proto.InvalidArguments, "The arguments were not a JSON object, so this was not run. Call it again.")
	}
	reply, err := c.callTool(ctx, call)
	label := "unknown"
	if c.offer.Has(call.Tool) {
		label = call.Tool
	}
	c.Metrics.ToolCall(label, wire.OutcomeOf(err))
	if proto.CodeOf(err) == proto.Forbidden {
		c.Metrics.Refusal(metrics.Role)
	}
	if len(reply.PNG) > 0 {
		return "[Its picture is left out, since chat cannot show one.]\n" + string(reply.Result), err
	}
	return string(reply.Result), err
}

// fit cuts a result to the limits above, and to its share of the model's context.
func (c *conversation) fit(text string, share int) string {
	room := max(minResultBytes, min(maxResultBytes, maxResultsBytes-c.resultBytes, share))
	c.resultBytes += min(len(text), room)
	if len(text) <= room {
		return text
	}
	return fmt.Sprintf("%s\n[Cut: this is the first %d of %d bytes. Ask for less, with a filter or a limit.]", plaintext.Clip(text, room), room, len(text))
}
