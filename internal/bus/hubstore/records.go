package hubstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/wire"
)

var (
	// ErrNotFound is the error for a key that has no record, or whose record was deleted or has expired.
	ErrNotFound = errors.New("no such record")
	// ErrConflict is the error of a write whose key has changed since the revision that the write names.
	ErrConflict = errors.New("the record has changed since it was read")
	// ErrDamaged is the error for a stored value that cannot be decoded.
	ErrDamaged = errors.New("the record is damaged")
	// ErrUnchanged is what Update's function returns to leave the record as it is. Update then succeeds.
	ErrUnchanged = errors.New("the record needs no change")
)

// IsUnusable reports whether err is ErrNotFound or ErrDamaged. The key then has no value that could be kept.
func IsUnusable(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) }

// Records stores values of type T in a bucket, one for each key, as JSON objects with a format
// version: {"v":1,"name":"…"}. T must encode as an object, and have no member "v" of its own.
//
// A record of a later version gives wire.ErrNewer, and no method overwrites or removes it. Records
// holds no state, so it is safe for concurrent use, also by several processes.
type Records[T any] struct {
	// Bucket should come from WithTimeouts, as those of service.OpenBucket do.
	Bucket jetstream.KeyValue
	// Conn is the bucket's connection. Only List, Changes and Purge need it.
	Conn *nats.Conn
	// Prefix starts every key, so that several kinds of record can share a bucket. It is
	// empty or ends in a dot. The keys that the methods take and return leave it out.
	Prefix string
	// Version is the format version that is written, and the highest that is read.
	Version int
	// Nested stores the value under "data", as {"v":1,"data":…}. T may then be of any type.
	Nested bool
	// Expires, if set, returns when a value stops counting. The zero time means never.
	Expires func(T) time.Time
	// Now is the clock for Expires. It defaults to time.Now.
	Now func() time.Time
}

// Record is a stored value.
type Record[T any] struct {
	Key      string
	Value    T
	Revision Revision
}

// Get returns a key's record, or ErrNotFound. The revision of an expired or damaged
// record comes with the error, so that Write can replace it.
func (r Records[T]) Get(ctx context.Context, key string) (Record[T], error) {
	record := Record[T]{Key: key}
	entry, err := r.Bucket.Get(ctx, r.Prefix+key)
	if errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrInvalidKey) {
		return record, ErrNotFound
	}
	if err != nil {
		return record, fmt.Errorf("read %s from the hub: %w", r.Prefix+key, err)
	}
	record.Revision = Revision{Number: entry.Revision(), Time: entry.Created()}
	record.Value, err = r.decode(key, entry.Value())
	return record, err
}

// Write stores a value if the key is still at a revision that Get returned, and otherwise
// gives ErrConflict. Revision 0 means that the key has no record. It returns the new revision.
func (r Records[T]) Write(ctx context.Context, key string, value T, revision uint64) (uint64, error) {
	data, err := r.encode(value)
	if err != nil {
		return 0, err
	}
	if revision == 0 {
		revision, err = r.Bucket.Create(ctx, r.Prefix+key, data)
	} else {
		revision, err = r.Bucket.Update(ctx, r.Prefix+key, data, revision)
	}
	return revision, r.writeError(key, err)
}

// Update stores what change makes of a key's value, and returns that. For a key without a
// record, change gets the zero value and false. If another writer gets there first, change is
// called again. An error from change is returned as it is, and nothing is stored.
func (r Records[T]) Update(ctx context.Context, key string, change func(value *T, found bool) error) (T, error) {
	for {
		record, err := r.Get(ctx, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return record.Value, err
		}
		if err = change(&record.Value, err == nil); errors.Is(err, ErrUnchanged) {
			return record.Value, nil
		} else if err != nil {
			return record.Value, err
		}
		if _, err = r.Write(ctx, key, record.Value, record.Revision.Number); !errors.Is(err, ErrConflict) {
			return record.Value, err
		}
	}
}

// Put stores a value in place of whatever the key holds, even a damaged record.
func (r Records[T]) Put(ctx context.Context, key string, value T) error {
	for {
		record, err := r.Get(ctx, key)
		if err != nil && !IsUnusable(err) {
			return err
		}
		if _, err = r.Write(ctx, key, value, record.Revision.Number); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Delete removes a key's record, and returns its value. Of several callers at once, one gets
// the value and the others ErrNotFound. It leaves a delete marker in the bucket until Purge removes it.
func (r Records[T]) Delete(ctx context.Context, key string) (T, error) {
	for {
		record, err := r.Get(ctx, key)
		if err != nil {
			return record.Value, err
		}
		err = r.writeError(key, r.Bucket.Delete(ctx, r.Prefix+key, jetstream.LastRevision(record.Revision.Number)))
		if !errors.Is(err, ErrConflict) {
			return record.Value, err
		}
	}
}

func (r Records[T]) writeError(key string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jetstream.ErrKeyExists):
		return ErrConflict
	default:
		return fmt.Errorf("write %s to the hub: %w", r.Prefix+key, err)
	}
}

func (r Records[T]) expired(value T) bool {
	if r.Expires == nil {
		return false
	}
	now := time.Now
	if r.Now != nil {
		now = r.Now
	}
	expires := r.Expires(value)
	return !expires.IsZero() && !now().Before(expires)
}

// nested is the stored form of a value when Records.Nested is set, without the version.
type nested[T any] struct {
	Data T `json:"data"`
}

func (r Records[T]) encode(value T) ([]byte, error) {
	var object any = value
	if r.Nested {
		object = nested[T]{value}
	}
	data, err := wire.Marshal(object)
	switch {
	case err != nil:
		return nil, err
	case data[0] != '{':
		return nil, fmt.Errorf("a %T is not a JSON object, so its Records must be Nested", value)
	case string(data) == "{}":
		return fmt.Appendf(nil, `{"v":%d}`, r.Version), nil
	default:
		return fmt.Appendf(nil, `{"v":%d,%s`, r.Version, data[1:]), nil
	}
}

// decode reads a stored value. One that has expired gives ErrNotFound.
func (r Records[T]) decode(key string, data []byte) (value T, err error) {
	var stored nested[T]
	var into any = &stored.Data
	if r.Nested {
		into = &stored
	}
	switch err := wire.DecodeVersioned(data, r.Version, into); {
	case errors.Is(err, wire.ErrNewer):
		return value, fmt.Errorf("read %s from the hub: %w", r.Prefix+key, err)
	case err != nil:
		return value, fmt.Errorf("read %s from the hub: %w: %w", r.Prefix+key, ErrDamaged, err)
	case r.expired(stored.Data):
		return value, ErrNotFound
	}
	return stored.Data, nil
}
