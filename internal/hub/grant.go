package hub

import (
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
)

// grant collects one hub user's permissions. Each row of the table calls its methods.
//
// No method allows creating or changing a stream, because a stream can copy any
// other stream, or listen on any subject.
type grant struct {
	bus.Identity
	game string

	allowPublish, denyPublish     []string
	allowSubscribe, denySubscribe []string
}

// permissions returns what the user called name may do.
func (r row) permissions(name string, id bus.Identity) *server.Permissions {
	g := &grant{Identity: id, game: r.game}
	g.subscribe(bus.Inbox(name) + ".>")
	if bucket, ok := r.bucket(id); ok {
		g.own(bucket)
	}
	r.grant(g)
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: g.allowPublish, Deny: g.denyPublish},
		Subscribe: &server.SubjectPermission{Allow: g.allowSubscribe, Deny: g.denySubscribe},
		// A user may answer each request once, and cannot publish to another user's inbox in any other way.
		Response: &server.ResponsePermission{MaxMsgs: 1, Expires: wire.MaxTimeout + time.Minute},
	}
}

func (g *grant) publish(subjects ...string) { g.allowPublish = append(g.allowPublish, subjects...) }

func (g *grant) subscribe(subjects ...string) {
	g.allowSubscribe = append(g.allowSubscribe, subjects...)
}

// subject returns a subject within the user's own game and instance.
func (g *grant) subject(family wire.Family, tokens ...string) string {
	return family.Subject(append([]string{g.game, g.Instance}, tokens...)...)
}

// serve grants what a spoke needs to announce itself and to answer calls of the tools.
func (g *grant) serve(tools ...string) {
	for _, tool := range tools {
		g.subscribe(g.subject(wire.Calls, tool, "*"))
	}
	beats, probes := g.subject(wire.Beats, g.Service), g.subject(wire.Probes, g.Service)
	g.subscribe(g.subject(wire.Cancels, "*"), beats, probes, wire.RollCall)
	g.publish(g.subject(wire.Catalog, g.Service), g.subject(wire.Audits, g.Service), g.subject(wire.Progress, "*"), beats, probes)
	g.publish(g.subject(wire.Approvals, g.Service))
}

// report grants publishing the game's events and state, and serving its resources.
func (g *grant) report() {
	g.subscribe(g.subject(wire.Reads, "*", "*"))
	g.publish(g.subject(wire.Events, "*"), g.subject(wire.States, "*"), g.subject(wire.Changes, "*"))
}

// followCatalog grants what an rpc.Catalog needs.
func (g *grant) followCatalog() {
	g.subscribe(wire.Catalog.All(), wire.Beats.All(), wire.CatalogPruned)
	g.publish(wire.RollCall, "$JS.API.STREAM.INFO."+hubstore.CatalogStream, "$JS.API.STREAM.MSG.GET."+hubstore.CatalogStream)
}

// consumeOwnEvents grants one consumer of the instance's events, with the name that bus.PrivateName gives.
func (g *grant) consumeOwnEvents() {
	g.consume(hubstore.EventStream, bus.PrivateName(g.Service, g.Instance), g.subject(wire.Events, "*"))
}

// consume grants reading the part of a stream that filter matches.
func (g *grant) consume(stream, consumer, filter string) {
	name := stream + "." + consumer
	g.publish(
		"$JS.API.STREAM.INFO."+stream,
		"$JS.API.CONSUMER.CREATE."+name+"."+filter,
		"$JS.API.CONSUMER.INFO."+name,
		"$JS.API.CONSUMER.DELETE."+name,
		"$JS.API.CONSUMER.MSG.NEXT."+name,
		"$JS.ACK."+name+".>",
		"$JS.FC."+name+".>",
	)
}

// backUp grants taking a snapshot of a stream.
func (g *grant) backUp(stream string) {
	g.publish("$JS.API.STREAM.INFO."+stream, "$JS.API.STREAM.SNAPSHOT."+stream, "$JS.SNAPSHOT.ACK."+stream+".>", "$JS.API.STREAM.MSG.GET."+stream)
}

// own grants full use of a bucket's keys.
func (g *grant) own(bucket hubstore.Bucket) {
	stream := bucket.Stream()
	g.publish(bucket.Subjects(), "$JS.API.STREAM.MSG.GET."+stream, "$JS.API.STREAM.PURGE."+stream, "$JS.API.CONSUMER.CREATE."+stream+".*")
	g.consume(stream, "*", ">")
}
