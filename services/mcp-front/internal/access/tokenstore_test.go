package access

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// startTokenStore returns an open token store on a real hub, and the front's other bucket.
func startTokenStore(t testing.TB) (_ *TokenStore, sessions jetstream.KeyValue) {
	t.Helper()
	hub, ctx := hubtest.Start(t), t.Context()
	conn := hub.Connect(bus.Identity{Service: wire.FrontService, Instance: wire.DefaultInstance})
	bucket, tokensErr := service.OpenBucket(ctx, conn, hubstore.TokenBucket.Name, hub.Logger)
	sessions, sessionsErr := service.OpenBucket(ctx, conn, hubstore.SessionBucket.Name, hub.Logger)
	if err := errors.Join(tokensErr, sessionsErr); err != nil {
		t.Fatal(err)
	}
	tokens, err := NewTokenStore(ctx, conn, bucket, rpc.NewCatalog(conn, hub.Logger), t.TempDir(), true, hub.Logger)
	if err != nil {
		t.Fatal(err)
	}
	return tokens, sessions
}

// revokeOnly is Revoke for a test that needs only its error.
func revokeOnly(ctx context.Context, tokens *TokenStore, name string) error {
	_, err := tokens.Revoke(ctx, name)
	return err
}

func TestTokensInANewerFormatAreNeverOverwritten(t *testing.T) {
	const newer = `{"v":3,"tokens":[{"name":"phone","role":"read"}]}`
	ctx := t.Context()
	tokens, _ := startTokenStore(t)
	if _, err := tokens.bucket.PutString(ctx, hubstore.TokensKey, newer); err != nil {
		t.Fatal(err)
	}

	_, creating := tokens.Create(ctx, admin.Token{Name: "laptop", Role: proto.Read})
	_, listing := tokens.List(ctx)
	for what, err := range map[string]error{"create": creating, "list": listing, "revoke": revokeOnly(ctx, tokens, "phone")} {
		if !errors.Is(err, wire.ErrNewer) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	entry, err := tokens.bucket.Get(ctx, hubstore.TokensKey)
	if err != nil {
		t.Fatal(err)
	}
	if string(entry.Value()) != newer {
		t.Errorf("the bucket has %s", entry.Value())
	}
}
