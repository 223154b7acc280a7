package gateway

import (
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const (
	uriScheme = "waygate://"
	jsonType  = "application/json"
)

// listing is all that one endpoint offers. It is not changed once built.
type listing struct {
	tools     map[string]listedTool     // The key is the tool's MCP name.
	resources map[string]listedResource // The key is the URI.
}

type listedTool struct {
	wire.Tool
	game      string
	instances []string
	// endpointGame is set only for hub_recent_events on one game's endpoint, and names that game.
	endpointGame string
}

type listedResource struct {
	wire.Resource
	game, instance string
}

// newListing lists one game under bare names, or allGames under full ones.
// Spokes that are offline stay listed, because clients cache lists.
func newListing(game string, spokes []rpc.Spoke) *listing {
	// Instances may run different versions of a tool. The latest to announce describes it.
	spokes = slices.SortedStableFunc(slices.Values(spokes), func(a, b rpc.Spoke) int { return a.AnnouncedAt.Compare(b.AnnouncedAt) })
	l := &listing{tools: map[string]listedTool{}, resources: map[string]listedResource{}}
	for _, spoke := range spokes {
		if game != allGames && spoke.Game != game {
			continue
		}
		for _, tool := range spoke.Manifest.Tools {
			name := tool.Name
			if game == allGames {
				name = wire.FullName(spoke.Game, tool.Name)
			}
			instances := append(l.tools[name].instances, spoke.Instance) //nolint:gocritic // it replaces the entry that it extends
			slices.Sort(instances)
			l.tools[name] = listedTool{Tool: tool, game: spoke.Game, instances: instances}
		}
		for _, resource := range spoke.Manifest.Resources {
			l.resources[resourceURI(spoke.Game, spoke.Instance, resource.Name)] = listedResource{resource, spoke.Game, spoke.Instance}
		}
	}
	l.addEventsTool(game, spokes)
	return l
}

func resourceURI(game, instance, name string) string {
	return uriScheme + game + "/" + instance + "/" + name
}

func (t listedTool) visibleTo(caller access.Principal) bool {
	if game := t.eventsGame(caller); game != "" {
		return caller.Check(game, "", t.Role) == nil
	}
	needed := roleToList(caller, t.Tool)
	return slices.ContainsFunc(t.instances, func(instance string) bool { return caller.Check(t.game, instance, needed) == nil })
}

func (r listedResource) visibleTo(caller access.Principal) bool {
	return caller.Check(r.game, r.instance, r.Role) == nil
}

// describe returns the tool as MCP lists it. It does not use mcp.NewTool, which would
// add annotations and a second input schema.
func (t listedTool) describe(name string) mcp.Tool {
	return mcp.Tool{
		Name: name, Title: t.Title, Description: t.Description,
		RawInputSchema: listedSchema(t.InputSchema), RawOutputSchema: t.OutputSchema,
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint: t.Annotations.ReadOnly, DestructiveHint: t.Annotations.Destructive,
			IdempotentHint: t.Annotations.Idempotent, OpenWorldHint: t.Annotations.OpenWorld,
		},
	}
}

func (r listedResource) describe(uri string) mcp.Resource {
	return mcp.Resource{URI: uri, Name: strings.TrimPrefix(uri, uriScheme), Title: r.Title, Description: r.Description, MIMEType: jsonType}
}
