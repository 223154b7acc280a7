package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
)

func TestASessionEndsWithItsTimeOrItsFormat(t *testing.T) {
	ctx := t.Context()
	tokens, sessions := startTokenStore(t)
	store := SessionStore{Tokens: tokens, Bucket: sessions}

	// Both give admin elsewhere, and neither can be revoked.
	for _, bearer := range []string{"", tokens.LocalSecret()} {
		if _, ok := store.Authenticate(bearer); ok {
			t.Errorf("%q starts a session", bearer)
		}
	}
	if err := store.DeleteSession(ctx, "unknown"); err != nil {
		t.Fatal(err)
	}
	if status, err := sessions.Status(ctx); err != nil || status.Values() != 0 {
		t.Fatalf("a stranger left something in the bucket, or: %v", err)
	}

	made, err := tokens.Create(ctx, admin.Token{Name: "phone", Role: proto.Read})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		version int
		left    time.Duration
		want    error
	}{
		"current":      {sessionVersion, time.Hour, nil},
		"expired":      {sessionVersion, -time.Second, web.ErrNoSession},
		"newer format": {sessionVersion + 1, time.Hour, web.ErrNoSession},
	} {
		id := secret.Digest(name)
		value, _ := json.Marshal(map[string]any{"v": c.version, "token_sha256": secret.Digest(made.Secret), "expires": time.Now().Add(c.left)})
		if _, err := sessions.Put(ctx, "visit."+id, value); err != nil {
			t.Fatal(err)
		}
		if _, err := store.FindSession(ctx, id); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}

		// Signing out removes only a session that this release knows to be one.
		if err := store.DeleteSession(ctx, id); err != nil {
			t.Fatal(err)
		}
		entry, err := sessions.Get(ctx, "visit."+id)
		if kept := err == nil && bytes.Equal(entry.Value(), value); kept != (c.want != nil) {
			t.Errorf("%s: after signing out, kept is %t (%v)", name, kept, err)
		}
	}
}
