package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// hub_recent_events returns every game's events. A token for one game, and a
// game's own endpoint, get it too, with its filter fixed to that game.
const (
	eventsTool = "recent_events"
	// These are the tool's arguments that say whose events it reads.
	gameArgument         = "game"
	gameInstanceArgument = "game_instance"
)

// addEventsTool adds hub_recent_events to one game's endpoint, under its full name.
func (l *listing) addEventsTool(game string, spokes []rpc.Spoke) {
	if game == allGames || game == wire.HubGame {
		return
	}
	name := wire.FullName(wire.HubGame, eventsTool)
	tool, offered := newListing(wire.HubGame, spokes).tools[eventsTool]
	if _, taken := l.tools[name]; offered && !taken {
		tool.endpointGame = game
		l.tools[name] = tool
	}
}

// eventsGame returns the game to which a call of hub_recent_events is limited. It returns "" for
// any other tool, and for a call that the usual checks of the game "hub" should decide.
// Those checks refuse owners, because the tool does not filter events by owner.
func (t listedTool) eventsGame(caller access.Principal) string {
	game := cmp.Or(t.endpointGame, caller.Game)
	if t.game != wire.HubGame || t.Name != eventsTool || caller.Owner != "" || game == wire.HubGame {
		return ""
	}
	return game
}

// readGameEvents calls hub_recent_events for one game, and for one instance if the token or the
// arguments name it.
func (g *Gateway) readGameEvents(ctx context.Context, tool listedTool, game string, params mcp.CallToolParams) (wire.Reply, error) {
	arguments, err := takeInstance(params.RawArguments)
	if err != nil {
		return wire.Reply{}, err
	}
	var fields map[string]json.RawMessage           // Raw values reach the spoke unchanged.
	_ = json.Unmarshal(arguments.forSpoke, &fields) // takeInstance always returns an object.
	var askedGame, askedInstance string
	for name, into := range map[string]*string{gameArgument: &askedGame, gameInstanceArgument: &askedInstance} {
		if value, given := fields[name]; given && json.Unmarshal(value, into) != nil {
			return wire.Reply{}, proto.Errorf(proto.InvalidArguments, "%s must be a string", name)
		}
	}
	const maxNameBytes = 64 // Names are clipped, since errors and the audit log quote them.
	asked := request(ctx, plaintext.Clip(cmp.Or(askedGame, game), maxNameBytes), plaintext.Clip(cmp.Or(askedInstance, arguments.instance), maxNameBytes), tool.Name)
	if err := g.authorize(ctx, asked, tool.Role); err != nil {
		return wire.Reply{}, err
	}
	switch {
	case asked.Game != game:
		return wire.Reply{}, proto.Errorf(proto.InvalidArguments, "this endpoint serves only the game %s; use /mcp for the events of %q", game, asked.Game)
	case arguments.instance != "" && arguments.instance != asked.Instance:
		return wire.Reply{}, proto.Errorf(proto.InvalidArguments, "%s and %s differ; give only one", wire.InstanceArgument, gameInstanceArgument)
	case !slices.ContainsFunc(g.Catalog.Spokes(), func(s rpc.Spoke) bool { return s.Game == game }):
		// The front refuses an unknown game itself, because the spoke's error would list the other
		// games.
		return wire.Reply{}, proto.Errorf(proto.NotFound, "no game called %q has connected", game)
	}

	fields[gameArgument], _ = wire.Marshal(game) // A string always encodes.
	if asked.Instance != "" {
		fields[gameInstanceArgument], _ = wire.Marshal(asked.Instance)
	}
	req := rpc.Request{Game: wire.HubGame, Name: tool.Name, Principal: asked.Principal}
	if req.Arguments, err = wire.Marshal(fields); err != nil {
		return wire.Reply{}, err
	}
	return g.Catalog.Call(ctx, req)
}
