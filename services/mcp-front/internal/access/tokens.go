package access

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	tokensKey     = hubstore.TokensKey
	tokensVersion = 1
	maxTokens     = 1000
)

// A name cannot hold a colon, which services put in the callers that they act for.
var tokenName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

// tokenList is every token, stored as one value so that a change is atomic. It
// stays when its last token goes, and that keeps the front closed.
type tokenList struct {
	V      int           `json:"v"`
	Tokens []storedToken `json:"tokens"`

	// stored identifies the value on the hub. Its revision is 0 if there is none.
	stored highWaterMark
	// rolledBack is true if the hub has lost the list or its last change. Tokens is then what this front knew before.
	rolledBack bool
}

func (l tokenList) neverUsed() bool { return l.stored.Revision.Number == 0 && !l.rolledBack }

type storedToken struct {
	admin.Token
	SHA256 string `json:"sha256"`
}

func newSecret() string { return "wg_" + rand.Text() }

// Create makes a token, and returns the only copy of its secret.
func (s *TokenStore) Create(ctx context.Context, token admin.Token) (made admin.NewToken, err error) {
	if err := checkToken(token, s.games); err != nil {
		return made, proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	token.Created = time.Now().UTC().Truncate(time.Second)
	made.Secret = newSecret()
	err = s.update(ctx, func(list *tokenList) error {
		if slices.ContainsFunc(list.Tokens, func(t storedToken) bool { return t.Name == token.Name }) {
			return proto.Errorf(proto.Conflict, "a token called %q exists: revoke it first, or choose another name", token.Name)
		}
		if len(list.Tokens) >= maxTokens {
			return proto.Errorf(proto.TooLarge, "there are %d tokens, which is the limit: revoke some", maxTokens)
		}
		made.First = list.neverUsed()
		list.Tokens = append(list.Tokens, storedToken{token, secret.Digest(made.Secret)})
		return nil
	})
	return made, err
}

func checkToken(token admin.Token, games Games) error {
	if !tokenName.MatchString(token.Name) {
		return fmt.Errorf("token name %.80q is not valid: use up to 64 letters, digits and . _ @ -", token.Name)
	}
	if strings.EqualFold(token.Name, LocalName) {
		return fmt.Errorf("the audit log uses the name %q for this machine: choose another", LocalName)
	}
	if _, err := proto.ParseRole(string(token.Role)); err != nil {
		return err
	}
	if token.ApproveWrites && token.Role == proto.Read {
		return errors.New("a token with the role read makes no writes to approve: use --role write, or leave out --approve-writes")
	}
	if token.Game != "" {
		if err := wire.CheckGame(token.Game); err != nil {
			return err
		}
	}
	if token.Instance != "" {
		if token.Game == "" {
			return errors.New("an instance belongs to a game: add --game")
		}
		if err := wire.CheckName("instance", token.Instance); err != nil {
			return err
		}
	}
	switch {
	case token.Owner == "":
		return nil
	case token.Role == proto.Admin:
		return errors.New("an owner's token has at most the role write")
	case token.Game != "" && !games.HasOwners(token.Game):
		return fmt.Errorf("the game %s has no owners, or has not connected yet: leave out --owner or --game", token.Game)
	}
	return wire.CheckName("owner", token.Owner)
}

// Revoke removes a token, and ends the requests that are using it.
func (s *TokenStore) Revoke(ctx context.Context, name string) error {
	return s.update(ctx, func(list *tokenList) error {
		i := slices.IndexFunc(list.Tokens, func(t storedToken) bool { return t.Name == name })
		if i < 0 {
			return proto.Errorf(proto.NotFound, "no token is called %.80q; `waygate token list` shows them", name)
		}
		list.Tokens = slices.Delete(list.Tokens, i, i+1)
		return nil
	})
}

// List returns the tokens, oldest first.
func (s *TokenStore) List(ctx context.Context) ([]admin.Token, error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	list, err := s.load(ctx)
	tokens := make([]admin.Token, len(list.Tokens))
	for i, stored := range list.Tokens {
		tokens[i] = stored.Token
	}
	return tokens, err
}

// load reads the stored list, and never returns one older than this front has seen.
// The caller must hold s.syncing.
func (s *TokenStore) load(ctx context.Context) (list tokenList, err error) {
	// The bucket's state is read first, so that a first token made meanwhile does not look like a lost one.
	js, _ := jetstream.New(s.conn) // only options can make it fail
	stream, err := hubstore.OpenStream(ctx, js, hubstore.TokenBucket.Stream())
	if err != nil {
		return list, fmt.Errorf("cannot read the stored tokens: %w", err)
	}
	bucket := stream.CachedInfo()
	list.stored = highWaterMark{V: highWaterMarkVersion, BucketCreated: bucket.Created}
	sameBucket := bucket.Created.Equal(s.seen.BucketCreated)

	entry, err := s.bucket.Get(ctx, tokensKey)
	if err == nil {
		err = wire.DecodeVersioned(entry.Value(), tokensVersion, &list)
	}
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		list.rolledBack = s.required || bucket.State.LastSeq > 0
	case err != nil:
		return tokenList{}, fmt.Errorf("cannot read the stored tokens: %w", err)
	default:
		list.stored.Revision = hubstore.Revision{Number: entry.Revision(), Time: entry.Created()}
		list.rolledBack = sameBucket && list.stored.Revision.Before(s.seen.Revision)
	}
	if list.rolledBack {
		list.Tokens = nil
		if sameBucket {
			list.Tokens = slices.Clone(s.newest)
		}
	}
	return list, nil
}

// update changes the stored list, and starts again if another front got there first.
func (s *TokenStore) update(ctx context.Context, change func(*tokenList) error) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	for {
		list, err := s.load(ctx)
		if err != nil {
			return err
		}
		if err := change(&list); err != nil {
			return err
		}
		list.V = tokensVersion
		value, err := json.Marshal(list)
		if err != nil {
			return err
		}
		var revision uint64
		if list.stored.Revision.Number == 0 {
			revision, err = s.bucket.Create(ctx, tokensKey, value) // which also replaces a delete marker
		} else {
			revision, err = s.bucket.Update(ctx, tokensKey, value, list.stored.Revision.Number)
		}
		if errors.Is(err, jetstream.ErrKeyExists) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot store the tokens: %w", err)
		}
		// Only a reading has the server's time. Until the next, this machine's stands in.
		list.stored.Revision, list.rolledBack = hubstore.Revision{Number: revision, Time: time.Now()}, false
		s.apply(list)
		_ = s.conn.Publish(hubstore.TokensChanged, nil) // the other fronts also poll
		s.checkpoint(ctx)
		return nil
	}
}
