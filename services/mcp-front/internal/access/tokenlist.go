package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
)

// Each token is a record of its own, which is written once, under its digest. One more record, the
// index, names the tokens that are valid. A change takes effect in the one write of the index, so
// it is atomic, and losing any other record can never bring a revoked token back.
const (
	tokenVersion = 1
	// indexVersion 1 held the whole tokens. A front that knows only that version stops at version 2.
	indexVersion = 2
)

type storedToken struct {
	admin.Token
	SHA256 string `json:"sha256"`
	// A connected app also has the digests of the token that its person had signed in with, and of its client id.
	SignerSHA256 string `json:"signer_sha256,omitempty"`
	ClientSHA256 string `json:"client_sha256,omitempty"`
}

// tokenList is the stored tokens as they were read at one time. The index stays when its last token
// is revoked, so the front goes on requiring a token.
type tokenList struct {
	// Tokens is oldest first.
	Tokens []storedToken `json:"tokens"`

	// stored identifies the index on the hub. Its revision is 0 if there is none.
	stored highWaterMark
	// rolledBack is true if the hub has lost the index or its last change. Tokens is then what this front knew before.
	rolledBack bool
	// unmigrated is true if the tokens are in an index of version 1, and have no records yet.
	unmigrated bool
	// lost names the tokens that the index has, and whose records are missing or damaged.
	lost []string
}

func (l tokenList) neverUsed() bool { return l.stored.Revision.Number == 0 && !l.rolledBack }

func withDigest(digest string) func(storedToken) bool {
	return func(t storedToken) bool { return t.SHA256 == digest }
}

func withName(name string) func(storedToken) bool {
	return func(t storedToken) bool { return t.Name == name }
}

func (s *TokenStore) records() hubstore.Records[storedToken] {
	return hubstore.Records[storedToken]{Conn: s.conn, Bucket: s.bucket, Prefix: hubstore.TokenPrefix, Version: tokenVersion}
}

// load reads the stored tokens, and never returns a list older than this front has seen.
// The caller must hold s.syncing.
func (s *TokenStore) load(ctx context.Context) (tokenList, error) {
	list, err := s.loadIndex(ctx)
	if err == nil && !list.rolledBack {
		err = s.loadRecords(ctx, &list)
	}
	if err != nil {
		return tokenList{}, fmt.Errorf("cannot read the stored tokens: %w", err)
	}
	return list, nil
}

// loadIndex returns a list whose tokens have only their names and digests, unless it is unmigrated or rolled back.
func (s *TokenStore) loadIndex(ctx context.Context) (tokenList, error) {
	// The bucket's state is read first, so that a first token made meanwhile does not look like a lost one.
	js, _ := jetstream.New(s.conn) // It fails only for bad options.
	stream, err := hubstore.OpenStream(ctx, js, hubstore.TokenBucket.Stream())
	if err != nil {
		return tokenList{}, err
	}
	bucket := stream.CachedInfo()
	sameBucket := bucket.Created.Equal(s.seen.BucketCreated)

	index, err := hubstore.Records[tokenList]{Bucket: s.bucket, Version: indexVersion}.Get(ctx, hubstore.TokensKey)
	list := index.Value
	list.stored = highWaterMark{V: highWaterMarkVersion, BucketCreated: bucket.Created, Revision: index.Revision}
	switch {
	case errors.Is(err, hubstore.ErrNotFound):
		list.rolledBack = s.required || bucket.State.LastSeq > 0
	case err != nil:
		return tokenList{}, err
	default:
		list.rolledBack = sameBucket && index.Revision.Before(s.seen.Revision)
	}
	if list.rolledBack {
		list.Tokens = nil
		if sameBucket {
			list.Tokens = slices.Clone(s.newest)
		}
	}
	return list, nil
}

// loadRecords completes the tokens of an index. It reads only those that this front has not read before.
func (s *TokenStore) loadRecords(ctx context.Context, list *tokenList) error {
	known := make(map[string]storedToken, len(s.newest))
	for _, token := range s.newest {
		known[token.SHA256] = token
	}
	var tokens []storedToken
	for _, entry := range list.Tokens {
		token, ok := known[entry.SHA256]
		if entry.Role != "" { // Only version 1 has more than a name and a digest.
			token, list.unmigrated = entry, true
		} else if !ok {
			record, err := s.records().Get(ctx, entry.SHA256)
			if hubstore.IsUnusable(err) {
				list.lost = append(list.lost, entry.Name)
				continue
			}
			if err != nil {
				return err
			}
			token = record.Value
		}
		tokens = append(tokens, token)
	}
	list.Tokens = tokens
	return nil
}

// update changes the stored tokens, and starts again if another front got there first.
// Nothing is stored if change fails. If it returns hubstore.ErrUnchanged, update succeeds.
func (s *TokenStore) update(ctx context.Context, change func(*tokenList) error) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	for {
		was, err := s.load(ctx)
		if err != nil {
			return err
		}
		s.apply(was) // Other fronts' changes count even if this one fails.
		list := was
		list.Tokens = slices.Clone(was.Tokens)
		if err := change(&list); errors.Is(err, hubstore.ErrUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		revision, err := s.save(ctx, was, list.Tokens)
		if errors.Is(err, hubstore.ErrConflict) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot store the tokens: %w", err)
		}
		// The revision gets this machine's time, because a write does not return the server's. The
		// next read corrects it.
		list.stored.Revision = hubstore.Revision{Number: revision, Time: time.Now()}
		s.apply(tokenList{Tokens: list.Tokens, stored: list.stored})
		_ = s.conn.Publish(hubstore.TokensChanged, nil) // If this is lost, the other fronts' polls find the change.
		s.checkpoint(ctx)
		return nil
	}
}

// save replaces a list with tokens, and returns the index's revision. It writes the index
// last, so a front that stops halfway leaves the list as it was.
func (s *TokenStore) save(ctx context.Context, was tokenList, tokens []storedToken) (uint64, error) {
	saved := map[string]bool{}
	for _, token := range was.Tokens {
		saved[token.SHA256] = !was.unmigrated && !was.rolledBack
	}
	index, kept := hubstore.TokenIndex{Tokens: []hubstore.TokenEntry{}}, 0
	for _, token := range tokens {
		index.Tokens = append(index.Tokens, hubstore.TokenEntry{Name: token.Name, SHA256: token.SHA256})
		if saved[token.SHA256] {
			kept++
		} else if err := s.records().Put(ctx, token.SHA256, token); err != nil {
			return 0, err
		}
	}
	if kept < len(was.Tokens) && !was.unmigrated {
		if err := s.removeUnlisted(ctx, was); err != nil { // A revocation must not fail for this.
			s.log.Warn("cannot remove the records of revoked tokens", "error", err)
		}
	}
	return hubstore.Records[hubstore.TokenIndex]{Bucket: s.bucket, Version: indexVersion}.Write(ctx, hubstore.TokensKey, index, was.stored.Revision.Number)
}

// removeUnlisted removes the records that earlier revocations and unfinished changes left behind.
// A record newer than the index stays, because another front may be about to list it.
func (s *TokenStore) removeUnlisted(ctx context.Context, list tokenList) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // The index still has to be written.
	defer cancel()
	records, err := s.records().Changes(ctx, 0)
	if err != nil {
		return err
	}
	return s.records().Purge(ctx, slices.DeleteFunc(records, func(record hubstore.Change[storedToken]) bool {
		return record.Err != nil || record.Revision.Number > list.stored.Revision.Number || slices.ContainsFunc(list.Tokens, withDigest(record.Key))
	}))
}

// migrate gives each token in an index of version 1 a record of its own.
func (s *TokenStore) migrate(ctx context.Context) error {
	return s.update(ctx, func(list *tokenList) error {
		if !list.unmigrated {
			return hubstore.ErrUnchanged
		}
		return nil
	})
}
