package gateway

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const (
	subscriptionsVersion = 1
	maxSubscriptions     = 256
	maxURIBytes          = 160
)

// subscriptions keeps what each session has subscribed to on the hub, because
// a client does not subscribe again when the front restarts.
type subscriptions struct {
	bucket jetstream.KeyValue
	log    *slog.Logger
	mu     sync.Mutex
}

type savedSubscriptions struct {
	URIs []string `json:"uris"`
}

// subscriptionKey returns the key of a session's subscriptions. It includes the caller, so that
// someone who learns a session id cannot read or change them.
func subscriptionKey(caller access.Principal, session string) string {
	return secret.Digest(caller.Name + "\n" + session)[:32]
}

// read calls use with the saved URIs, and holds off edits until it returns. A record in a newer
// format reads as empty, because callers would retry an error for ever.
func (s *subscriptions) read(ctx context.Context, key string, use func(uris []string)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved, err := s.records().Get(ctx, key)
	if err != nil && !errors.Is(err, hubstore.ErrNotFound) && !errors.Is(err, wire.ErrNewer) {
		return err
	}
	use(saved.Value.URIs)
	return nil
}

// edit saves what edit makes of the saved URIs.
func (s *subscriptions) edit(ctx context.Context, key string, edit func([]string) []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.records().Update(ctx, key, func(saved *savedSubscriptions, _ bool) error {
		before := saved.URIs
		if saved.URIs = edit(before); slices.Equal(before, saved.URIs) {
			return hubstore.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		s.log.Warn("a client's subscriptions will not outlast its stream", "error", err)
	}
}

func (s *subscriptions) records() hubstore.Records[savedSubscriptions] {
	return hubstore.Records[savedSubscriptions]{Bucket: s.bucket, Version: subscriptionsVersion}
}

// withURI adds a URI that could be one of Waygate's. Past the limit, the oldest goes.
func withURI(uris []string, uri string) []string {
	if !strings.HasPrefix(uri, uriScheme) || len(uri) > maxURIBytes {
		return uris
	}
	return lists.AppendCapped(withoutURI(uris, uri), uri, maxSubscriptions)
}

func withoutURI(uris []string, uri string) []string {
	return slices.DeleteFunc(slices.Clone(uris), func(other string) bool { return other == uri })
}
