package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	maxTokens = 1000
	// expiredListedFor is how long an expired token stays in the list, where it explains why a client is refused.
	expiredListedFor = 7 * 24 * time.Hour
)

// tokenName matches a valid name. It allows no colon, because services use one in the names of the
// callers that they act for.
var tokenName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`)

func newSecret() string { return "wg_" + rand.Text() }

// Create makes a token, and returns the only copy of its secret.
func (s *TokenStore) Create(ctx context.Context, token admin.Token) (made admin.NewToken, err error) {
	if err := checkToken(token, s.games); err != nil {
		return made, proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	if token.Expired(s.now()) {
		return made, proto.Errorf(proto.InvalidArguments, "the token would already have expired")
	}
	made.Secret = newSecret()
	err = s.update(ctx, func(list *tokenList) error {
		made.First = list.neverUsed()
		return list.add(storedToken{Token: token, SHA256: secret.Digest(made.Secret)}, s.now())
	})
	return made, err
}

// add appends a token. An expired one gives up its name for it, and those that expired long ago are dropped.
func (l *tokenList) add(token storedToken, now time.Time) error {
	l.Tokens = slices.DeleteFunc(l.Tokens, func(t storedToken) bool {
		return t.Expired(now.Add(-expiredListedFor)) || t.Expired(now) && t.Name == token.Name
	})
	if slices.ContainsFunc(l.Tokens, withName(token.Name)) {
		return proto.Errorf(proto.Conflict, "a token called %q exists: revoke it first, or choose another name", token.Name)
	}
	if len(l.Tokens) >= maxTokens {
		return proto.Errorf(proto.TooLarge, "there are %d tokens, which is the limit: revoke some", maxTokens)
	}
	token.Created = now.UTC().Truncate(time.Second)
	l.Tokens = append(l.Tokens, token)
	return nil
}

// addFor adds a person's sign-in or app, with a name such as claude@sam, or claude-2@sam if
// that is taken. It returns hubstore.ErrUnchanged if the list has the token already.
func (l *tokenList) addFor(label string, token storedToken, now time.Time) error {
	if slices.ContainsFunc(l.Tokens, withDigest(token.SHA256)) {
		return hubstore.ErrUnchanged
	}
	taken := func(t storedToken) bool { return t.Name == token.Name && !t.Expired(now) }
	token.Name = label + "@" + token.Person
	for n := 2; slices.ContainsFunc(l.Tokens, taken); n++ {
		token.Name = fmt.Sprintf("%s-%d@%s", label, n, token.Person)
	}
	return l.add(token, now)
}

func checkToken(token admin.Token, games Games) error {
	if token.Person != "" || token.App != nil {
		return errors.New("only a sign-in gives a token a person or an app")
	}
	if len(token.Name) > 64 || !tokenName.MatchString(token.Name) {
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

// Revoke removes a token and the apps that were connected with it, and ends their requests.
func (s *TokenStore) Revoke(ctx context.Context, name string) (revoked admin.Revoked, err error) {
	err = s.update(ctx, func(list *tokenList) error {
		i := slices.IndexFunc(list.Tokens, withName(name))
		if i < 0 {
			return proto.Errorf(proto.NotFound, "no token is called %.80q; `waygate token list` shows them", name)
		}
		digest := list.Tokens[i].SHA256
		revoked.Apps = nil // This may be a second try.
		list.Tokens = slices.DeleteFunc(list.Tokens, func(t storedToken) bool {
			if t.SignerSHA256 == digest {
				revoked.Apps = append(revoked.Apps, t.Name)
			}
			return t.SHA256 == digest || t.SignerSHA256 == digest
		})
		return nil
	})
	return revoked, err
}

// RevokeOwner removes every token that names an owner, and ends their requests. It reports whether there was any.
func (s *TokenStore) RevokeOwner(ctx context.Context, owner string) (found bool, err error) {
	return s.remove(ctx, func(t storedToken) bool { return t.Owner == owner })
}

// remove removes only the tokens that match, and reports whether there was any.
func (s *TokenStore) remove(ctx context.Context, match func(storedToken) bool) (found bool, err error) {
	err = s.update(ctx, func(list *tokenList) error {
		if !slices.ContainsFunc(list.Tokens, match) {
			return hubstore.ErrUnchanged
		}
		list.Tokens, found = slices.DeleteFunc(list.Tokens, match), true
		return nil
	})
	return found, err
}

// List returns the tokens, oldest first.
func (s *TokenStore) List(ctx context.Context) ([]admin.Token, error) {
	list, err := s.read(ctx)
	tokens := make([]admin.Token, len(list.Tokens))
	for i, stored := range list.Tokens {
		tokens[i] = stored.Token
	}
	return tokens, err
}
