package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/wire"
)

const maxReplicas = 5 // This is JetStream's limit.

// ParseIdentity reads SERVICE, SERVICE:INSTANCE or, for a link, SERVICE:OWNER.
func ParseIdentity(text string) (bus.Identity, error) {
	service, name, named := strings.Cut(text, ":")
	id := bus.Identity{Service: service, Instance: wire.DefaultInstance}
	switch r := table[service]; {
	case named && r.owners:
		id.Owner = name
	case named && r.grant != nil && !r.instances:
		return id, fmt.Errorf("%s has only one instance: leave out %.40q", service, ":"+name)
	case named:
		id.Instance = name
	}
	_, err := lookUp(id)
	return id, err
}

// ExternalStorage checks the operator's own NATS server, and returns its storage.
func ExternalStorage(ctx context.Context, conn *nats.Conn, from config.Settings) (hubstore.Storage, error) {
	var cfg struct {
		Size
		Replicas int `env:"WAYGATE_REPLICAS" envDefault:"1"`
	}
	if err := from.Parse(&cfg); err != nil {
		return hubstore.Storage{}, err
	}
	if err := checkSize(cfg.GiB); err != nil {
		return hubstore.Storage{}, err
	}
	if err := config.Between("WAYGATE_REPLICAS", cfg.Replicas, 1, maxReplicas); err != nil {
		return hubstore.Storage{}, err
	}
	if user := bus.IdentityOf(conn); user != (bus.Identity{}) {
		return hubstore.Storage{}, fmt.Errorf("NATS_URL is a login for %s alone: run `waygate run %[1]s` instead, or unset NATS_URL to use the embedded hub", user.Service)
	}
	// New fails only on an invalid option.
	js, _ := jetstream.New(conn, jetstream.WithDefaultTimeout(wire.DefaultTimeout/2))
	return hubstore.Storage{JS: js, GiB: cfg.GiB, Replicas: cfg.Replicas}, bus.CheckJetStream(ctx, js)
}

// ProvisionExternal makes on the operator's own NATS server what the embedded
// hub would have made for these services.
func ProvisionExternal(ctx context.Context, from config.Settings, logger *slog.Logger, ids []bus.Identity) error {
	conn, err := bus.Dial(from["NATS_URL"], logger)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := bus.CheckPayload(conn, logger); err != nil {
		return err
	}
	storage, err := ExternalStorage(ctx, conn, from)
	if err != nil {
		return err
	}
	if err = checkNotSmaller(ctx, storage); err == nil {
		err = storage.Provision(ctx, bucketsOf(ids...)...)
	}
	return bus.Explain(conn, err)
}

// ExpectedStreams returns the shared streams, and the bucket of each service that the catalog remembers.
func ExpectedStreams(ctx context.Context, js jetstream.JetStream) ([]string, error) {
	names := slices.Sorted(maps.Keys(hubstore.SharedStreams()))
	catalog, err := js.Stream(ctx, hubstore.CatalogStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return names, nil
	}
	if err != nil {
		return nil, err
	}
	info, err := catalog.Info(ctx, jetstream.WithSubjectFilter(wire.Catalog.All()))
	if err != nil {
		return nil, err
	}
	for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
		route, _ := wire.ParseSubject(subject) // A malformed subject names no service, so it has no bucket.
		for _, bucket := range bucketsOf(bus.Identity{Service: route.Name, Instance: route.Instance}) {
			names = append(names, bucket.Stream())
		}
	}
	return names, nil
}

// OwnsStream reports whether a stream is one of Waygate's. A server of the operator's may have others.
func OwnsStream(name string) bool {
	_, shared := hubstore.SharedStreams()[name]
	return shared || len(privateBuckets(name)) > 0
}

// privateBuckets returns the services' own buckets that are among some streams.
func privateBuckets(streams ...string) []hubstore.Bucket {
	var ids []bus.Identity
	for _, stream := range streams {
		for service := range table {
			if instance, ok := strings.CutPrefix(stream, hubstore.Bucket{Name: bus.PrivateName(service, "")}.Stream()); ok {
				ids = append(ids, bus.Identity{Service: service, Instance: instance})
			}
		}
	}
	return bucketsOf(ids...)
}
