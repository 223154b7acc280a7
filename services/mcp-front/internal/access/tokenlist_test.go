package access

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// anotherFront returns the token store of a new front on the same hub.
func anotherFront(t *testing.T, first *TokenStore) *TokenStore {
	t.Helper()
	tokens, err := NewTokenStore(t.Context(), first.conn, first.bucket, first.games, t.TempDir(), true, first.log)
	must(t, err)
	return tokens
}

// accepted returns the names and roles that a store gives to some secrets.
func accepted(tokens *TokenStore, secrets ...string) string {
	var holders []string
	for _, bearer := range secrets {
		if holder, ok := tokens.Identify(bearer); ok {
			holders = append(holders, holder.Name+":"+string(holder.Role)+holder.Game)
		}
	}
	return strings.Join(holders, " ")
}

// hookedBucket calls a function before each write, and fails the write with its error.
type hookedBucket struct {
	jetstream.KeyValue
	before func(key string) error
}

func (b hookedBucket) Create(ctx context.Context, key string, value []byte, _ ...jetstream.KVCreateOpt) (uint64, error) {
	return b.Update(ctx, key, value, 0)
}

func (b hookedBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if err := b.before(key); err != nil {
		return 0, err
	}
	return b.KeyValue.Update(ctx, key, value, revision)
}

// storeVersion1 stores tokens as the first format has them. Each one's secret is its name.
func storeVersion1(t *testing.T, tokens *TokenStore, names ...string) {
	t.Helper()
	var entries []string
	for _, name := range names {
		entries = append(entries, fmt.Sprintf(`{"name":%q,"role":"write","game":"mc","created":"2026-12-25T16:25:25Z","sha256":%q}`, name, secret.Digest(name)))
	}
	_, err := tokens.bucket.PutString(t.Context(), hubstore.TokensKey, `{"v":1,"tokens":[`+strings.Join(entries, ",")+`]}`)
	must(t, err)
}

func TestTheMigrationSurvivesInterruptionsAndOtherFronts(t *testing.T) {
	ctx := t.Context()
	first, _ := startTokenStore(t)
	check := func(when, want string, migrated bool) {
		t.Helper()
		fresh := anotherFront(t, first)
		index, err := first.bucket.Get(ctx, hubstore.TokensKey)
		must(t, err)
		isIndex := strings.HasPrefix(string(index.Value()), `{"v":2,`) && !strings.Contains(string(index.Value()), "role")
		if got := accepted(fresh, "", "a", "b"); got != want || isIndex != migrated || fresh.Problems() != nil {
			t.Errorf("%s, a front accepts %q, and reports %v; the index is %s", when, got, fresh.Problems(), index.Value())
		}
	}

	storeVersion1(t, first, "a", "b")
	for allowed := range 3 { // There are two records and the index to write.
		front, left := anotherFront(t, first), allowed
		front.bucket = hookedBucket{first.bucket, func(string) error {
			if left--; left < 0 {
				return errors.New("the front was killed")
			}
			return nil
		}}
		if front.migrate(ctx) == nil {
			t.Errorf("%d writes were enough", allowed)
		}
		check(fmt.Sprint("after ", allowed, " writes"), "a:writemc b:writemc", false)
	}

	fronts, errs := []*TokenStore{anotherFront(t, first), anotherFront(t, first)}, make([]error, 2)
	var running sync.WaitGroup
	for i, front := range fronts {
		running.Go(func() { errs[i] = front.migrate(ctx) })
	}
	running.Wait()
	must(t, errors.Join(errs...))
	check("after two fronts at once", "a:writemc b:writemc", true)

	// A front of the earlier release revokes a token just before the index is written.
	storeVersion1(t, first, "a", "b")
	front, revoke := anotherFront(t, first), sync.OnceFunc(func() { storeVersion1(t, first, "b") })
	front.bucket = hookedBucket{first.bucket, func(key string) error {
		if key == hubstore.TokensKey {
			revoke()
		}
		return nil
	}}
	must(t, front.migrate(ctx))
	check("after a revocation halfway", "b:writemc", true)
}

func TestARevocationKeepsTheRecordThatAnotherFrontIsAdding(t *testing.T) {
	ctx := t.Context()
	first, _ := startTokenStore(t)
	storeVersion1(t, first, "a", "b", "c")
	must(t, errors.Join(first.migrate(ctx), revokeOnly(ctx, first, "a")))
	second, revoke := anotherFront(t, first), sync.OnceFunc(func() { must(t, errors.Join(revokeOnly(ctx, first, "b"), revokeOnly(ctx, first, "c"))) })
	second.bucket = hookedBucket{first.bucket, func(key string) error {
		if key == hubstore.TokensKey {
			revoke()
		}
		return nil
	}}
	made, err := second.Create(ctx, admin.Token{Name: "new", Role: proto.Read})
	must(t, err)
	if got := accepted(anotherFront(t, first), "a", "b", "c", made.Secret); got != "new:read" {
		t.Errorf("a front accepts %q", got)
	}
	if _, err := first.records().Get(ctx, secret.Digest("a")); !errors.Is(err, hubstore.ErrNotFound) {
		t.Errorf("the record of a token that was revoked earlier gives %v", err)
	}
}

func TestALostRecordCostsOnlyItsToken(t *testing.T) {
	first, _ := startTokenStore(t)
	storeVersion1(t, first, "a", "b")
	must(t, errors.Join(first.migrate(t.Context()), first.bucket.Purge(t.Context(), hubstore.TokenPrefix+secret.Digest("a"))))
	front := anotherFront(t, first)
	if got, problems := accepted(front, "", "a", "b"), fmt.Sprint(front.Problems()); got != "b:writemc" || !strings.Contains(problems, "(KV_tokens): a.") {
		t.Errorf("a front accepts %q, and reports %s", got, problems)
	}
	if _, err := front.Create(t.Context(), admin.Token{Name: "a", Role: proto.Read}); err != nil || front.Problems() != nil {
		t.Errorf("making it again gives %v, and leaves %v", err, front.Problems())
	}
}

func TestATokenExpires(t *testing.T) {
	ctx, now := t.Context(), time.Now().Add(-time.Hour)
	tokens, _ := startTokenStore(t)
	tokens.now = func() time.Time { return now }
	guest := admin.Token{Name: "guest", Role: proto.Read, Expires: now.Add(time.Minute)}
	made, err := tokens.Create(ctx, guest)
	must(t, err)
	holder, ok := tokens.Identify(made.Secret)
	if !ok {
		t.Fatal("the token is refused before its time")
	}
	request, release := holder.Bind(ctx)
	defer release()
	testenv.Receive(t, "the end of its request, since the real clock is past its time", request.Done())

	now = guest.Expires
	if got := accepted(tokens, made.Secret) + accepted(anotherFront(t, tokens), made.Secret); got != "" {
		t.Errorf("after its time, the fronts accept %q", got)
	}
	_, err = tokens.Create(ctx, admin.Token{Name: "guest", Role: proto.Write})
	if list, _ := tokens.List(ctx); err != nil || len(list) != 1 {
		t.Errorf("using its name again gives %v, and %v", err, list)
	}
}
