package store_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestSecretsAreSealedAndSurviveARotation(t *testing.T) {
	cfg, ring := storetest.Database(t), storetest.Ring(t)
	s, conn, ctx := storetest.Open(t, cfg, ring), storetest.Connect(t, cfg), t.Context()
	claim := furnish(t, s)
	storetest.OK(t, s.SetDiscordToken(ctx, must(s.DiscordOwner(ctx, "200000000000000001", "Max")).Name, refreshToken))
	secrets, before := must(claim.Secrets(ctx)), contents(t, conn)
	if secrets.Credential.Secret != apiKey || len(secrets.Password) != 20 {
		t.Fatalf("got %+v", secrets)
	}
	for _, secret := range []string{secrets.Password, apiKey, refreshToken, "cookie"} {
		if all := fmt.Sprint(before); strings.Contains(all, secret) || strings.Contains(all, fmt.Sprintf("%x", secret)) {
			t.Errorf("the database holds %q in the clear", secret)
		}
	}

	// Another process rotates, while this one goes on sealing.
	var sealing sync.WaitGroup
	for i := range 10 {
		sealing.Go(func() { _ = create(t, s, fmt.Sprint("owner", i), fmt.Sprint("a", i)) })
	}
	rotator := storetest.Open(t, cfg, ring)
	must(rotator.RotateKey(ctx))
	sealing.Wait()
	if count := must(rotator.RotateKey(ctx)); count != 13 {
		t.Errorf("%d secrets were sealed again, want 13", count)
	}
	if after := contents(t, conn); cmp.Equal(before["credentials"], after["credentials"]) || must(claim.Secrets(ctx)) != secrets {
		t.Error("the rotation did nothing, or changed a secret")
	}
	if checks := must(s.TakeGuildChecks(ctx, 0)); len(checks) != 1 || checks[0].RefreshToken != refreshToken {
		t.Errorf("after the rotation, Discord's token is in %+v", checks)
	}

	stranger := must(store.New(cfg, storetest.Ring(t)))
	defer stranger.Close()
	if err := stranger.Prepare(ctx); err == nil || !strings.Contains(err.Error(), "copy that file") {
		t.Errorf("a runner without the key: %v", err)
	}
	must(conn.Exec(ctx, `UPDATE credentials SET base_url = 'https://elsewhere.example'`))
	if _, err := claim.Secrets(ctx); err == nil {
		t.Error("a credential opened for another URL")
	}
}
