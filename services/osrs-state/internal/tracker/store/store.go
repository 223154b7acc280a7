// Package store keeps accounts in a JetStream bucket.
//
// Every put is synced to disk, so each part of an account has a key of its own
// and is written only when it changes:
//
//	account.<owner>.<name>.<mode>.head         Head
//	account.<owner>.<name>.<mode>.part.<part>  account.Record
//	account.<owner>.<name>.<mode>.day.<day>    history.Changes
//	plugin.<owner>                             Plugin
//	alerts.<owner>                             []account.Alert
//
// The name of a second character under one name ends in =1, of a third in =2.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	version = 1
	noOwner = "_"
	// substitute ends a key that stands in for one whose value the hub cannot read.
	// Such a key must never be written or purged: NATS would try for ever to remove the old value.
	substitute = "="
)

// envelope wraps every stored value with the version of its format.
type envelope struct {
	Version int `json:"version"`
	// Writer tells a store's own values from those of another process.
	Writer string         `json:"writer"`
	Data   jsontext.Value `json:"data"`
}

// Head holds an account's times and sessions. They change at every poll, so they are saved less often than the
// parts.
type Head struct {
	Name     string                    `json:"name"`
	LastSeen time.Time                 `json:"lastSeen"`
	Checked  map[plugin.Part]time.Time `json:"checked"`
	Sessions []history.Session         `json:"sessions"`
	// Announced lists the ready patches that had their event. It is nil until
	// farming has been observed.
	Announced []string `json:"announced,omitzero"`
	// Stamps has the time of each stored part, and Days the number of stored days. They let a load
	// notice a record that is missing, or has gone back to an older one. PutHead sets Days.
	Stamps map[plugin.Part]time.Time `json:"stamps,omitempty"`
	Days   int                       `json:"days,omitzero"`
	Loss   account.Loss              `json:"loss,omitzero"`
}

// Plugin is the build of the plugin that an owner ran last.
type Plugin struct {
	Health plugin.Health `json:"health"`
	SeenAt time.Time     `json:"seenAt"`
}

// Store reads and writes one bucket, for one goroutine at a time.
type Store struct {
	js        jetstream.JetStream
	bucket    jetstream.KeyValue
	revisions map[string]uint64 // It has each key's revision, as last read or written.
	// damaged has the keys whose values could not be read, until they are written again.
	damaged map[string]bool
	writer  string
	stale   bool
}

// New returns a store in a bucket of js.
func New(js jetstream.JetStream, bucket jetstream.KeyValue) *Store {
	return &Store{js: js, bucket: bucket, damaged: map[string]bool{}, revisions: map[string]uint64{}, writer: rand.Text()}
}

// Stale reports whether another process has been found to have written since
// Load, as one may while this one is frozen or cut off. Puts fail until the next Load.
func (s *Store) Stale() bool { return s.stale }

// prefix returns the start of all the keys of an account.
func prefix(key account.Key) string {
	name := strings.ReplaceAll(key.Name, " ", "_")
	if key.Index > 0 {
		name += "=" + strconv.Itoa(key.Index)
	}
	return "account." + cmp.Or(key.Owner, noOwner) + "." + name + "." + key.Mode + "."
}

var (
	errNewer = errors.New("upgrade Waygate")
	errStale = errors.New("another osrs-state has stored accounts meanwhile, which this one must read first")
)

// decode opens an envelope. It fails with errNewer for a format that this release does not know.
func decode(value []byte) (stored envelope, err error) {
	err = json.Unmarshal(value, &stored)
	if stored.Version > version {
		return stored, fmt.Errorf("the stored OSRS accounts are in format %d, and this Waygate knows only %d; %w", stored.Version, version, errNewer)
	}
	return stored, err
}

// EncodedPart is a part that is ready to be put.
type EncodedPart []byte

// EncodePart encodes a part for PutPart. It fails if merging has grown the part to twice its size limit.
func EncodePart(part plugin.Part, record account.Record) (EncodedPart, error) {
	data, err := json.Marshal(record)
	if limit := 2 * part.MaxBytes(); len(data) > limit {
		return nil, fmt.Errorf("with what is remembered, it would take more than %d KiB to store; forget_account starts the account afresh", limit>>10)
	}
	return data, err
}

// PutPart saves one part of an account.
func (s *Store) PutPart(ctx context.Context, key account.Key, part plugin.Part, data EncodedPart) error {
	return s.put(ctx, prefix(key)+"part."+string(part), jsontext.Value(data))
}

// PutHead saves the head of an account.
func (s *Store) PutHead(ctx context.Context, key account.Key, head Head) error {
	days := prefix(key) + "day."
	for stored := range s.revisions {
		if strings.HasPrefix(stored, days) && !s.damaged[stored] {
			head.Days++
		}
	}
	return s.put(ctx, prefix(key)+"head", head)
}

// PutHistory saves the days of a history that have changed.
func (s *Store) PutHistory(ctx context.Context, key account.Key, h *history.History) error {
	return h.Save(func(day history.Day, changes history.Changes) error {
		return s.put(ctx, fmt.Sprintf("%sday.%d", prefix(key), day), changes)
	})
}

// PutPlugin saves an owner's build of the plugin.
func (s *Store) PutPlugin(ctx context.Context, owner string, p Plugin) error {
	return s.put(ctx, "plugin."+cmp.Or(owner, noOwner), p)
}

// PutAlerts saves all the price alerts of an owner.
func (s *Store) PutAlerts(ctx context.Context, owner string, alerts []account.Alert) error {
	return s.put(ctx, "alerts."+cmp.Or(owner, noOwner), alerts)
}

// put stores a value in an envelope, under the key or under its substitute.
func (s *Store) put(ctx context.Context, key string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = json.Marshal(envelope{Version: version, Writer: s.writer, Data: data})
	}
	if err != nil {
		return err
	}
	for s.unreadable(key) || s.revisions[key+substitute] != 0 {
		key += substitute
	}
	revision, err := s.replace(ctx, key, data)
	if err != nil {
		return fmt.Errorf("save to the hub's storage: %w", err)
	}
	s.revisions[key] = revision
	delete(s.damaged, key)
	return nil
}

// unreadable reports whether the hub lists a key, and cannot read its value.
func (s *Store) unreadable(key string) bool { return s.damaged[key] && s.revisions[key] == 0 }

// replace writes a value only over one that this store has read or written. If another process has written
// meanwhile, it marks the store as stale.
func (s *Store) replace(ctx context.Context, key string, data []byte) (revision uint64, err error) {
	if s.stale {
		return 0, errStale
	}
	if revision, err = s.bucket.Update(ctx, key, data, s.revisions[key]); !errors.Is(err, jetstream.ErrKeyExists) {
		return revision, err
	}
	entry, err := s.bucket.Get(ctx, key)
	switch gone := errors.Is(err, jetstream.ErrKeyNotFound); {
	case gone && s.revisions[key] != 0: // Another process has forgotten the account.
		s.stale = true
		return 0, errStale
	case gone:
		return s.bucket.Create(ctx, key, data)
	case err != nil:
		return 0, err
	}
	switch stored, err := decode(entry.Value()); {
	case errors.Is(err, errNewer):
		return 0, err
	case stored.Writer != s.writer:
		s.stale = true
		return 0, errStale
	}
	return s.bucket.Update(ctx, key, data, entry.Revision()) // The stored value is this store's own, whose confirmation was lost.
}

// Delete removes an account and its history.
func (s *Store) Delete(ctx context.Context, key account.Key) error {
	var keys []string
	collect := func(r record) error {
		if _, err := decode(r.value); errors.Is(err, errNewer) {
			return fmt.Errorf("delete from the hub's storage: %w", err)
		}
		if r.revision != 0 {
			keys = append(keys, r.key)
		}
		return nil
	}
	ofAccount := func(stored string) bool { return strings.HasPrefix(stored, prefix(key)) }
	if err := s.each(ctx, ofAccount, []string{prefix(key) + ">"}, collect); err != nil {
		return err
	}
	// The head is deleted first. If an interruption left it behind, it would report the rest as
	// lost.
	if i := slices.IndexFunc(keys, func(k string) bool { return strings.HasPrefix(k, prefix(key)+"head") }); i > 0 {
		keys[0], keys[i] = keys[i], keys[0]
	}
	for _, k := range keys {
		delete(s.damaged, k)
		delete(s.revisions, k) // This comes first, as a purge may work without being confirmed.
		if err := s.bucket.Purge(ctx, k); err != nil {
			return fmt.Errorf("delete from the hub's storage: %w", err)
		}
	}
	return nil
}
