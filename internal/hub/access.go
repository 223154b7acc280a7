package hub

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// row is one service's entry in the table of permissions.
type row struct {
	game string
	// instances and owners say whether a user of the service may name one.
	instances, owners bool
	// bucketMiB is the size of the service's own bucket, if it has one.
	bucketMiB int64
	grant     func(*grant)
}

// toolsOf returns the built-in tools whose contracts assign them to a service. The
// services of one game share its subjects, and none may take another's calls.
func toolsOf(game, service string) []string {
	return wire.BuiltInTools(game, func(tool wire.Tool) bool { return tool.Service == service })
}

// table defines each built-in service's permissions. They apply to the services inside `waygate up` too.
var table = map[string]row{
	wire.FrontService: {game: wire.HubGame, grant: func(g *grant) {
		g.serve("*")
		// The wildcard also covers the instance that rpc.HubAlias names.
		g.subscribe(wire.Calls.Subject(wire.HubGame, ">"), wire.Reads.Subject(wire.HubGame, ">"))
		g.followCatalog()
		g.publish(wire.Calls.All(), wire.Reads.All(), wire.Cancels.All())
		g.subscribe(wire.Progress.All(), wire.Changes.All(), wire.Approvals.All(), admin.FrontSubjects, admin.OwnerSubjects)
		g.publish(wire.Audits.Subject("*", "*", wire.FrontService))
		g.consume(hubstore.EventStream, "*", ">")
		g.consume(hubstore.AuditStream, "*", ">")
		g.consume(hubstore.StateStream, "*", ">")
		g.publish(wire.CatalogPruned, "$JS.API.STREAM.PURGE."+hubstore.CatalogStream)
		g.publish("$JS.API.STREAM.PURGE." + hubstore.StateStream)
		g.own(hubstore.TokenBucket)
		g.subscribe(hubstore.TokensChanged)
		g.publish(hubstore.TokensChanged)
		g.own(hubstore.SessionBucket)
		g.own(hubstore.FrontBucket)
		g.publish(admin.StorageSubjects)
	}},
	"mc-rcon": {game: "mc", instances: true, bucketMiB: 1, grant: func(g *grant) {
		g.serve("*")
		g.report()
		for _, tool := range toolsOf(g.game, "mc-chat-agent") {
			g.denySubscribe = append(g.denySubscribe, g.subject(wire.Calls, tool, "*"))
		}
		g.consumeOwnEvents()
	}},
	"mc-chat-agent": {game: "mc", instances: true, bucketMiB: 16, grant: func(g *grant) {
		g.serve(toolsOf(g.game, g.Service)...)
		g.followCatalog()
		g.consumeOwnEvents()
		g.publish(g.subject(wire.Calls, "*", string(proto.Write)), wire.Calls.Subject("*", "*", "*", string(proto.Read)), wire.Cancels.All())
		g.denyPublish = append(g.denyPublish, wire.Calls.Subject(wire.HubGame, ">"))
	}},
	"osrs-state": {game: "osrs", bucketMiB: 400, grant: func(g *grant) {
		g.serve("*")
		g.report()
		g.subscribe("wg.private.osrs.>")
	}},
	"osrs-link": {game: "osrs", owners: true, grant: func(g *grant) {
		g.publish(wire.LinkSubject("osrs", g.Owner) + ".>")
	}},
	"rsbot-runner": {game: "rsbot", grant: func(g *grant) {
		g.serve("*")
		g.report()
		g.subscribe("wg.private.rsbot.>")
		g.publish("wg.private.rsbot.>", admin.OwnerSubjects)
	}},
}

// operator is the identity of the waygate command.
var operator = bus.Identity{Service: "operator", Instance: wire.DefaultInstance}

var operatorRow = row{grant: func(g *grant) {
	g.publish(admin.HubSubjects, admin.FrontSubjects, admin.StorageSubjects, "$JS.API.STREAM.NAMES")
	g.backUp("*") // Whoever has this login can read the streams' files in any case.
}}

// lookUp returns the row for an identity. A name that is not in the table is a
// game of the operator's own, with one spoke of the same name.
func lookUp(id bus.Identity) (row, error) {
	r, builtIn := table[id.Service]
	if !builtIn {
		if err := checkOwnGame(id.Service); err != nil {
			return row{}, err
		}
		r = row{game: id.Service, instances: true, grant: func(g *grant) {
			g.serve("*")
			g.report()
		}}
	}
	if err := wire.CheckName("instance", id.Instance); err != nil {
		return row{}, err
	}
	if !r.instances && id.Instance != wire.DefaultInstance {
		return row{}, fmt.Errorf("%s has only one instance: leave out --instance", id.Service)
	}
	if id.Owner == "" {
		return r, nil
	}
	if !r.owners {
		return row{}, fmt.Errorf("%s does not belong to an owner: leave out --owner", id.Service)
	}
	return r, wire.CheckName("owner", id.Owner)
}

// checkOwnGame returns an error unless name can be the id of a game of the operator's own.
func checkOwnGame(name string) error {
	all := slices.Sorted(maps.Keys(table))
	ofGame := slices.DeleteFunc(slices.Clone(all), func(service string) bool { return table[service].game != name })
	if len(ofGame) > 0 {
		return fmt.Errorf("%s is a built-in game: name one of its services (%s)", name, strings.Join(ofGame, ", "))
	}
	if err := wire.CheckGame(name); err != nil {
		return fmt.Errorf("%.64q is not one of Waygate's services (%s), and %w", name, strings.Join(all, ", "), err)
	}
	if name == operator.Service {
		return fmt.Errorf("the name %q is reserved: choose another game id", name)
	}
	return nil
}

// bucket returns the identity's own bucket, if it has one.
func (r row) bucket(id bus.Identity) (hubstore.Bucket, bool) {
	return hubstore.Bucket{Name: bus.PrivateName(id.Service, id.Instance), MaxBytes: r.bucketMiB << 20}, r.bucketMiB > 0
}

// bucketsOf returns the buckets of those identities that have one.
func bucketsOf(ids ...bus.Identity) (buckets []hubstore.Bucket) {
	for _, id := range ids {
		if bucket, ok := table[id.Service].bucket(id); ok {
			buckets = append(buckets, bucket)
		}
	}
	return buckets
}
