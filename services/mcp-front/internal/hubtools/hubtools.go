// Package hubtools is the spoke that serves Waygate's own tools.
package hubtools

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

type tools struct {
	js      jetstream.JetStream
	catalog *rpc.Catalog
	audit   *audit.Log
}

// New returns the spoke. Every front runs one, and answers its own clients.
func New(cfg spoke.Config, catalog *rpc.Catalog, log *audit.Log, storage func(context.Context) []admin.StorageProblem) *spoke.Spoke {
	js, _ := jetstream.New(cfg.Conn) // It fails only for bad options.
	t := tools{js, catalog, log}
	cfg.Replicated = true
	catalog.KeepHubCalls()
	s := spoke.New(cfg)
	resource := spoke.Resource{Name: "status", Title: "Waygate status", Description: "Each game service, and what it needs."}
	spoke.HandleResource(s, resource, func(ctx context.Context, _ *spoke.Call) (admin.Status, error) {
		return Status(catalog, storage(ctx)), nil
	})
	spoke.Handle(s, proto.Contract(wire.HubGame, "status"), func(ctx context.Context, _ *spoke.Call, _ struct{}) (admin.Status, error) {
		return Status(catalog, storage(ctx)), nil
	})
	spoke.Handle(s, proto.Contract(wire.HubGame, "recent_events"), t.recentEvents)
	spoke.Handle(s, proto.Contract(wire.HubGame, "audit_log"), t.auditLog)
	return s
}

// Status describes every spoke in the catalog, and what is wrong with storage.
func Status(catalog *rpc.Catalog, storage []admin.StorageProblem) admin.Status {
	status := admin.Status{Version: version.String(), Spokes: []admin.SpokeStatus{}, Storage: storage}
	for _, s := range catalog.Spokes() {
		names := make([]string, len(s.Manifest.Tools))
		for i, tool := range s.Manifest.Tools {
			names[i] = tool.Name
		}
		status.Spokes = append(status.Spokes, admin.SpokeStatus{
			Address: s.Address, Version: s.Manifest.Version, Online: s.Online(),
			State: s.State, Detail: s.Detail, LastSeen: s.LastSeen.UTC(), Tools: names,
		})
	}
	return status
}
