package hubtest

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Client calls one game instance, as the front would. Its fields may be changed in a copy.
type Client struct {
	Game, Instance string
	proto.Principal
	Progress func(wire.ProgressReport)
	// CheckResult, if set, is given each call that succeeds, for checks beyond the output schema.
	CheckResult func(request rpc.Request, result json.RawMessage)

	hub *Hub
}

// Client returns an admin client of a game instance, once a service is online there.
func (h *Hub) Client(addr wire.Address) Client {
	h.tb.Helper()
	testenv.Eventually(h.tb, addr.String()+" is online", func() bool {
		return h.tb.Failed() || h.Spoke(addr).Online()
	})
	if !h.Spoke(addr).Online() {
		h.tb.FailNow()
	}
	return Client{Game: addr.Game, Instance: addr.Instance, Principal: proto.Principal{Kind: proto.KindToken, Caller: "test", Role: proto.Admin}, hub: h}
}

// Spoke returns what the catalog knows of a spoke.
func (h *Hub) Spoke(addr wire.Address) rpc.Spoke {
	for _, spoke := range h.Catalog().Spokes() {
		if spoke.Address == addr {
			return spoke
		}
	}
	return rpc.Spoke{Address: addr, State: wire.Offline}
}

// As returns a client with another role.
func (c Client) As(role proto.Role) Client {
	c.Role = role
	return c
}

// For returns a client with an owner's token, which has at most the role Write.
func (c Client) For(owner string) Client {
	c.Kind, c.Owner = proto.KindOwner, owner
	if c.Role == proto.Admin {
		c.Role = proto.Write
	}
	return c
}

// InChat returns a client that asks for a player in chat, with the role Read.
func (c Client) InChat(player proto.Player) Client {
	c.Principal = proto.Principal{Kind: proto.KindChat, Caller: "mc-chat-agent:" + player.Name, Role: proto.Read, Player: player}
	return c
}

// Call calls a tool. arguments is nil, JSON text as a string, or a value to
// encode. A result that breaks the tool's output schema fails the test.
func (c Client) Call(ctx context.Context, tool string, arguments any) (wire.Reply, error) {
	c.hub.tb.Helper()
	request := c.request(tool)
	switch arguments := arguments.(type) {
	case nil:
	case string:
		request.Arguments = []byte(arguments)
	default:
		var err error
		if request.Arguments, err = json.Marshal(arguments); err != nil {
			return wire.Reply{}, err
		}
	}
	reply, err := c.hub.Catalog().Call(ctx, request)
	if err == nil {
		c.checkOutput(tool, reply.Result)
		if c.CheckResult != nil {
			c.CheckResult(request, reply.Result)
		}
	}
	return reply, err
}

// MustCall calls a tool that should succeed, and decodes its result unless into is nil.
func (c Client) MustCall(tool string, arguments, into any) wire.Reply {
	c.hub.tb.Helper()
	reply, err := c.Call(c.hub.tb.Context(), tool, arguments)
	if err == nil && into != nil {
		err = json.Unmarshal(reply.Result, into)
	}
	if err != nil {
		c.hub.tb.Fatalf("%s %v: %s: %v", tool, arguments, proto.CodeOf(err), err)
	}
	return reply
}

// Read reads a resource.
func (c Client) Read(ctx context.Context, resource string) (json.RawMessage, error) {
	reply, err := c.hub.Catalog().Read(ctx, c.request(resource))
	return reply.Result, err
}

func (c Client) request(name string) rpc.Request {
	return rpc.Request{Game: c.Game, Instance: c.Instance, Name: name, Principal: c.Principal, Progress: c.Progress}
}

// outputSchemas caches compiled schemas by their source text.
var outputSchemas sync.Map

func (c Client) checkOutput(name string, result []byte) {
	c.hub.tb.Helper()
	for _, spoke := range c.hub.Catalog().Spokes() {
		i := slices.IndexFunc(spoke.Manifest.Tools, func(tool wire.Tool) bool { return tool.Name == name })
		if spoke.Game != c.Game || spoke.Instance != c.Instance || i < 0 {
			continue
		}
		source := spoke.Manifest.Tools[i].OutputSchema
		schema, ok := outputSchemas.Load(string(source))
		if !ok {
			schema, _ = proto.CompileSchema(source) // The catalog has already checked that it compiles.
			outputSchemas.Store(string(source), schema)
		}
		if err := schema.(*proto.Schema).Validate(result); err != nil {
			c.hub.tb.Errorf("the result of %s breaks its output schema: %v\n%.2000s", name, err, result)
		}
	}
}

// Event is a stored event.
type Event struct {
	Kind string
	wire.Record
}

// Events returns the instance's stored events, oldest first. The kind "*" gives all.
func (c Client) Events(kind string) []Event {
	c.hub.tb.Helper()
	var events []Event
	for _, msg := range c.tail(hubstore.EventStream, wire.Events.Subject(c.Game, c.Instance, kind)) {
		event := Event{Kind: msg.Name}
		c.decode(msg, &event.Record)
		events = append(events, event)
	}
	return events
}

// Audit returns the instance's audit records, oldest first.
func (c Client) Audit() []wire.Audit {
	c.hub.tb.Helper()
	var records []wire.Audit
	for _, msg := range c.tail(hubstore.AuditStream, wire.Audits.Subject(c.Game, c.Instance, "*")) {
		for _, data := range wire.SplitAudits(msg.Data) {
			var record wire.Audit
			c.decode(hubstore.Stored{Data: data}, &record)
			records = append(records, record)
		}
	}
	return records
}

// State returns the instance's latest state on a topic. Its Data is nil if there is none.
func (c Client) State(topic string) (state wire.Record) {
	c.hub.tb.Helper()
	for _, msg := range c.tail(hubstore.StateStream, wire.States.Subject(c.Game, c.Instance, topic)) {
		c.decode(msg, &state)
	}
	return state
}

func (c Client) tail(stream, filter string) []hubstore.Stored {
	c.hub.tb.Helper()
	testenv.Eventually(c.hub.tb, "the client is connected", c.hub.front().IsConnected)
	js, _ := jetstream.New(c.hub.front()) // New fails only on an invalid option.
	stored, _, err := hubstore.Tail(c.hub.tb.Context(), js, hubstore.TailQuery{Stream: stream, Filter: filter, Limit: 100_000})
	if err != nil {
		c.hub.tb.Fatal(err)
	}
	return stored
}

func (c Client) decode(msg hubstore.Stored, into any) {
	c.hub.tb.Helper()
	if err := wire.DecodeVersioned(msg.Data, wire.RecordVersion, into); err != nil {
		c.hub.tb.Fatal(err)
	}
}
