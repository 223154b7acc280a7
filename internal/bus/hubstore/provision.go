package hubstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/wire"
)

// These are the streams that every Waygate has.
const (
	CatalogStream = "WG_CATALOG"
	EventStream   = "WG_EVENTS"
	StateStream   = "WG_STATE"
	AuditStream   = "WG_AUDIT"
)

// These limit the size of one event or state, so that a tool's result has room for at least one.
const (
	MaxEventBytes = 32 << 10
	MaxStateBytes = 1 << 20
)

const (
	day              = 24 * time.Hour
	eventBytesPerGiB = 192 << 20
)

var streams = []jetstream.StreamConfig{
	{
		Name: CatalogStream, Subjects: []string{wire.Catalog.All()},
		MaxBytes: 16 << 20, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew,
	},
	{
		Name: EventStream, Subjects: []string{wire.Events.All()},
		MaxBytes: eventBytesPerGiB, MaxAge: 90 * day, MaxMsgSize: MaxEventBytes + 1<<10,
	},
	{
		Name: StateStream, Subjects: []string{wire.States.All()},
		MaxBytes: 32 << 20, MaxMsgsPerSubject: 1, MaxMsgSize: MaxStateBytes + 1<<10,
	},
	{
		Name: AuditStream, Subjects: []string{wire.Audits.All()},
		MaxBytes: 128 << 20, MaxAge: 400 * day, MaxMsgSize: 32 << 10, DenyDelete: true, DenyPurge: true,
	},
}

// Storage creates streams and buckets, or brings their limits up to date.
type Storage struct {
	JS jetstream.JetStream
	// GiB is the size of the whole store. The limit of each stream and bucket is given per GiB, and multiplied by it.
	GiB int64
	// Replicas is set on the operator's own server, and zero on the embedded hub.
	Replicas int
	// KeepExisting leaves a stream that exists as it is, and only creates missing ones.
	KeepExisting bool
}

// Provision provisions what every Waygate needs, whichever games it has, and then the services' own buckets.
func (s Storage) Provision(ctx context.Context, own ...Bucket) error {
	for _, stream := range streams {
		if err := s.provision(ctx, stream); err != nil {
			return err
		}
	}
	for _, bucket := range slices.Concat(sharedBuckets, own) {
		if err := s.ProvisionBucket(ctx, bucket); err != nil {
			return err
		}
	}
	return nil
}

func (s Storage) provision(ctx context.Context, stream jetstream.StreamConfig) error {
	if s.KeepExisting {
		if _, err := s.JS.Stream(ctx, stream.Name); err == nil {
			return nil
		}
	}
	stream.MaxBytes *= s.GiB
	if _, err := s.JS.CreateOrUpdateStream(ctx, s.Place(stream)); err != nil {
		return fmt.Errorf("create stream %s: %w", stream.Name, err)
	}
	return nil
}

// Place sets the parts of a stream's configuration that depend on the server.
func (s Storage) Place(stream jetstream.StreamConfig) jetstream.StreamConfig {
	stream.Replicas, stream.PersistMode = max(s.Replicas, 1), jetstream.DefaultPersistMode
	// Writes of state do not wait for the disk, because spokes publish their state again. Clusters and
	// older servers have no such mode, so it is used only on the embedded hub.
	if stream.Name == StateStream && s.Replicas == 0 {
		stream.PersistMode = jetstream.AsyncPersistMode
	}
	return stream
}

// Size returns the GiB that the streams were provisioned with, or 0 if they never were.
func (s Storage) Size(ctx context.Context) (int64, error) {
	events, err := s.JS.Stream(ctx, EventStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("look at stream %s: %w", EventStream, err)
	}
	return events.CachedInfo().Config.MaxBytes / eventBytesPerGiB, nil
}

// SharedStreams returns the subjects of each stream that every Waygate has, by name.
func SharedStreams() map[string]string {
	subjects := map[string]string{}
	for _, bucket := range sharedBuckets {
		subjects[bucket.Stream()] = bucket.Subjects()
	}
	for _, stream := range streams {
		subjects[stream.Name] = stream.Subjects[0]
	}
	return subjects
}

// Bucket describes a key-value bucket.
type Bucket struct {
	Name     string
	MaxBytes int64
	// MaxAge, if set, makes the bucket a cache: the oldest keys also go when it is full.
	MaxAge time.Duration
}

// Stream returns the name of the stream behind the bucket.
func (b Bucket) Stream() string { return "KV_" + b.Name }

// Subjects matches every key of the bucket.
func (b Bucket) Subjects() string { return "$KV." + b.Name + ".>" }

// ProvisionBucket provisions one bucket.
//
// Unlike a bucket that nats.go creates, it does not allow direct gets. A direct get sends a stored value
// unchanged to any reply subject, which would let a service publish on subjects that it is denied.
func (s Storage) ProvisionBucket(ctx context.Context, b Bucket) error {
	stream := jetstream.StreamConfig{
		Name: b.Stream(), Subjects: []string{b.Subjects()},
		MaxBytes: b.MaxBytes, MaxAge: b.MaxAge, MaxMsgsPerSubject: 1,
		Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true,
	}
	if b.MaxAge > 0 {
		stream.Discard = jetstream.DiscardOld
	}
	return s.provision(ctx, stream)
}

// These are the front's buckets.
var (
	TokenBucket = Bucket{Name: "tokens", MaxBytes: 2 << 20}
	// SessionBucket holds sign-ins and clients' subscriptions. Any caller with a token can fill it.
	SessionBucket = Bucket{Name: "sessions", MaxBytes: 4 << 20, MaxAge: 30 * day}
	// FrontBucket holds apps' current tokens, approvals and unsent notifications. Each of
	// those has a cap for one caller, so nobody can push out another's records.
	FrontBucket = Bucket{Name: "front", MaxBytes: 8 << 20, MaxAge: 30 * day}

	sharedBuckets = []Bucket{TokenBucket, SessionBucket, FrontBucket}
)
