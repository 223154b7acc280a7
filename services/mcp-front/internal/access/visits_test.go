package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
)

func TestAVisitEndsWithItsTimeOrItsFormat(t *testing.T) {
	ctx := t.Context()
	keeper, sessions := startKeeper(t)
	visits := Visits{Keeper: keeper, Bucket: sessions}

	// Both give admin elsewhere, and neither can be revoked.
	for _, bearer := range []string{"", keeper.LocalSecret()} {
		if _, err := visits.Start(ctx, bearer); !errors.Is(err, ErrNoVisit) {
			t.Errorf("starting with %q: %v", bearer, err)
		}
	}
	if err := visits.End(ctx, "unknown"); err != nil {
		t.Fatal(err)
	}
	if status, err := sessions.Status(ctx); err != nil || status.Values() != 0 {
		t.Fatalf("a stranger left something in the bucket, or: %v", err)
	}

	made, err := keeper.Create(ctx, admin.Token{Name: "phone", Role: proto.Read})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		version int
		left    time.Duration
		want    error
	}{
		"current":      {visitVersion, time.Hour, nil},
		"expired":      {visitVersion, -time.Second, ErrNoVisit},
		"newer format": {visitVersion + 1, time.Hour, ErrNoVisit},
	} {
		value, _ := json.Marshal(storedVisit{c.version, secret.Digest(made.Secret), time.Now().Add(c.left)})
		if _, err := sessions.Put(ctx, visitKey(name), value); err != nil {
			t.Fatal(err)
		}
		if _, err := visits.Visitor(ctx, name); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}

		// Signing out removes only a visit that this release knows to be one.
		if err := visits.End(ctx, name); err != nil {
			t.Fatal(err)
		}
		entry, err := sessions.Get(ctx, visitKey(name))
		if kept := err == nil && bytes.Equal(entry.Value(), value); kept != (c.want != nil) {
			t.Errorf("%s: after signing out, kept is %t (%v)", name, kept, err)
		}
	}
}
