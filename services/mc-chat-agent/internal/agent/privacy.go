package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// A model can repeat anything that it has been shown. So who may see an answer
// depends on what went into the conversation, and never on what the answer says.

// presenceTimeout keeps a Minecraft server that hangs from using up a question's time.
const presenceTimeout = 5 * time.Second

var errUnaddressable = proto.Errorf(proto.Forbidden,
	"The call was made, but its result is private, and this player's name is not an account's, so nothing can be sent to them alone. Tell them so.")

// isPrivate reports whether the model has been shown something that only the asker may see.
func (c *conversation) isPrivate() bool { return c.sawPrivate || c.history.Private }

// canAddress reports whether a message can be sent to the asker alone. A name
// that is not verified may be a nickname, even one that looks like an account's.
func (a *Agent) canAddress(ctx context.Context, q store.Question) bool {
	if q.Player.Verified {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, presenceTimeout)
	defer cancel()
	return q.Player.HasAccount() && !a.Tools.IsAbsent(ctx, a.callerOf(q))
}

// callTool calls a tool as the asker, and notes whether its result or error is private.
func (c *conversation) callTool(ctx context.Context, call llm.Block) (wire.Reply, error) {
	arguments := call.Input
	if call.Tool == "remember" && c.isPrivate() {
		arguments = privateByDefault(arguments)
	}
	if c.isRepeat(call.Tool, arguments) {
		return wire.Reply{}, errAlreadyRun
	}
	reply, err := c.offer.Call(ctx, call.Tool, arguments)
	if approval := proto.ApprovalOf(err); approval != nil {
		return wire.Reply{}, c.hold(ctx, store.HeldCall{Approval: approval.ID, Question: c.asked, Tool: call.Tool, Arguments: arguments})
	}
	if reply.Private && !c.addressable {
		return wire.Reply{}, errUnaddressable
	}
	c.sawPrivate = c.sawPrivate || reply.Private
	return reply, err
}

// privateByDefault changes the arguments of remember, so that a note is shared only if they say shared: true.
func privateByDefault(arguments json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil || fields == nil || string(fields["shared"]) == "true" {
		return arguments
	}
	fields["shared"] = json.RawMessage("false")
	changed, _ := wire.Marshal(fields) // They were just decoded from JSON.
	return changed
}
