package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

func (g *Gateway) resourceHandler(resource listedResource) server.ResourceHandlerFunc {
	return func(ctx context.Context, read mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		body, err := g.Read(ctx, resource.game, resource.instance, resource.Name, nil)
		if err != nil {
			return nil, proto.Errorf(proto.CodeOf(err), "%s: %w", proto.CodeOf(err), err)
		}
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: read.Params.URI, MIMEType: jsonType, Text: string(body)}}, nil
	}
}

// Read reads a resource for the caller in ctx. instance may be empty. A parameter
// that the resource does not declare is refused, since its spoke would ignore it.
func (g *Gateway) Read(ctx context.Context, game, instance, name string, parameters map[string]string) (json.RawMessage, error) {
	req := request(ctx, game, instance, name)
	if err := g.authorize(ctx, req, proto.Read); err != nil { // The spoke checks any higher role.
		return nil, err
	}
	exists, visible := false, map[string]bool{}
	for _, resource := range g.listing().resources {
		if resource.game == game {
			exists = exists || resource.Name == name
			if resource.visibleTo(access.From(ctx)) {
				visible[resource.Name] = true
			}
			if resource.Name == name && (req.Instance == "" || req.Instance == resource.instance) {
				if err := resource.checkParameters(parameters); err != nil {
					return nil, err
				}
			}
		}
	}
	if !exists && len(visible) > 0 {
		return nil, proto.Errorf(proto.NotFound, "%s has no resource %.64q; it has: %s", game, name, strings.Join(slices.Sorted(maps.Keys(visible)), ", "))
	}
	if len(parameters) > 0 {
		req.Arguments, _ = wire.Marshal(parameters) // Strings always encode.
	}
	reply, err := g.Catalog.Read(ctx, req)
	return reply.Result, err
}

func (r listedResource) checkParameters(parameters map[string]string) error {
	known := slices.Concat(r.Parameters, []string{wire.InstanceArgument})
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if slices.Contains(r.Parameters, name) {
			continue
		}
		var advice string
		if nearest := spelling.Nearest(name, known); nearest != "" {
			advice = "did you mean " + nearest + "? "
		}
		return proto.Errorf(proto.InvalidArguments, "%s has no parameter %.64q; %sit takes: %s", r.Name, name, advice, strings.Join(known, ", "))
	}
	return nil
}

func (g *Gateway) resourceChanged(msg *nats.Msg) {
	route, _ := wire.ParseSubject(msg.Subject)
	uri, owner := resourceURI(route.Game, route.Instance, route.Name), msg.Header.Get(wire.HeaderOwner)
	if resource, listed := g.listing().resources[uri]; listed {
		g.notices.send(uri, func(caller access.Principal) bool { return resource.visibleTo(caller) && caller.Sees(owner) })
	}
}
