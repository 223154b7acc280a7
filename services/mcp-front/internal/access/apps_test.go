package access

import (
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/proto"
)

func connectApp(t testing.TB, apps *AppStore, signer Principal) (Issued, error) {
	t.Helper()
	consent, err := signer.Delegate(admin.Token{Name: "claude", Role: proto.Read, App: &admin.App{Resource: "https://games.example/mcp"}}, "client")
	must(t, err)
	appSecret, _ := NewAppSecret()
	return apps.Connect(t.Context(), consent, appSecret)
}

func TestLinksAndAppsTokensEndWithTheirTime(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	tokens, bucket := startTokenStore(t)
	tokens.now = func() time.Time { return now }
	tokens.anonymous.withdraw()
	sessions, apps := SessionStore{Tokens: tokens, Bucket: bucket}, NewAppStore(tokens, bucket, "https://games.example")
	expect := func(what string, err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", what, err, want)
		}
	}
	signIn := func(wait time.Duration) (Session, error) {
		link, err := sessions.CreateLink(ctx, admin.Token{Name: "sam", Role: proto.Read})
		must(t, err)
		now = now.Add(wait)
		return sessions.UseLink(ctx, link.Code, "form", "")
	}
	connect := func() (Issued, error) {
		session, err := signIn(0)
		must(t, err)
		return connectApp(t, apps, session.Principal)
	}
	call := func(store *AppStore, token Issued) error {
		_, err := store.Identify(ctx, token.AccessToken, "/mcp")
		return err
	}

	_, err := signIn(loginLinkLifetime)
	expect("an expired link", err, ErrDeadLink)
	first, err := connect()
	must(t, err)
	expect("under another public URL", call(NewAppStore(tokens, bucket, "https://other.example"), first), ErrInvalidToken)

	second, err := apps.Refresh(ctx, first.RefreshToken)
	must(t, err)
	now = now.Add(refreshGrace)
	third, err := apps.Refresh(ctx, second.RefreshToken)
	must(t, err)
	if late, err := apps.Refresh(ctx, first.RefreshToken); err != nil || late != third {
		t.Errorf("a slow process gets %+v, %v; want the newest tokens", late, err)
	}
	now = now.Add(time.Second)
	_, err = apps.Refresh(ctx, first.RefreshToken)
	expect("a stolen old refresh token", err, ErrReused)

	expect("an earlier access token", call(apps, first), nil)
	now = now.Add(accessLifetime - refreshGrace)
	expect("an expired access token that is cached", call(apps, first), ErrInvalidToken)
	expect("one that is not", call(apps, second), ErrInvalidToken)
	expect("the newest", call(apps, third), nil)

	// An app outlasts the sign-in that connected it, as long as it refreshes.
	for range 2 {
		now = now.Add(appIdleLifetime * 2 / 3)
		third, err = apps.Refresh(ctx, third.RefreshToken)
		must(t, errors.Join(err, call(apps, third)))
	}
	now = now.Add(appIdleLifetime)
	_, err = apps.Refresh(ctx, third.RefreshToken)
	expect("an idle app", err, ErrInvalidToken)
	if again, err := connect(); err != nil || again.Holder.Name != "claude@sam" {
		t.Errorf("the idle app has kept its name: the next is %q, %v", again.Holder.Name, err)
	}
}

func TestAnOwnersTokensShareOneLimitOfApps(t *testing.T) {
	now := time.Now()
	app := func(signer, owner string) storedToken {
		token := admin.Token{Name: "claude", Person: signer, Owner: owner, App: &admin.App{}}
		return storedToken{Token: token, SHA256: rand.Text(), SignerSHA256: signer}
	}
	list := tokenList{Tokens: []storedToken{{SHA256: "laptop"}, {SHA256: "phone"}, {SHA256: "kim"}}}
	for range maxAppsPerPerson {
		must(t, list.addApp(app("laptop", "sam"), now))
	}
	if err := list.addApp(app("phone", "sam"), now); err == nil || proto.CodeOf(err) != proto.TooLarge {
		t.Errorf("with the owner's second token: got %v, want too_large", err)
	}
	must(t, list.addApp(app("kim", "kim"), now))
}

func TestARevokedAppLeavesNoState(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	tokens, bucket := startTokenStore(t)
	tokens.now = func() time.Time { return now }
	apps := NewAppStore(tokens, bucket, "https://games.example")
	made, err := tokens.Create(ctx, admin.Token{Name: "laptop", Role: proto.Read})
	must(t, err)
	signer, _ := tokens.Identify(made.Secret)
	kept, err := connectApp(t, apps, signer)
	must(t, err)
	for range 3 {
		now = now.Add(connectTime + time.Second)
		issued, err := connectApp(t, apps, signer)
		must(t, errors.Join(err, revokeOnly(ctx, tokens, issued.Holder.Name)))
	}
	if states, err := apps.states.List(ctx); err != nil || len(states) != 2 {
		t.Errorf("got %d states, %v; want those of the connected app and of the last one", len(states), err)
	}
	_, err = apps.Refresh(ctx, kept.RefreshToken)
	must(t, err)
}

// BenchmarkIdentify measures the one step in which a call with an access token differs from one with a bearer token.
func BenchmarkIdentify(b *testing.B) {
	ctx := b.Context()
	tokens, bucket := startTokenStore(b)
	apps := NewAppStore(tokens, bucket, "https://games.example")
	made, err := tokens.Create(ctx, admin.Token{Name: "laptop", Role: proto.Read})
	must(b, err)
	signer, _ := tokens.Identify(made.Secret)
	issued, err := connectApp(b, apps, signer)
	must(b, err)

	b.Run("bearer", func(b *testing.B) {
		for b.Loop() {
			if _, ok := tokens.Identify(made.Secret); !ok {
				b.Fatal("the token is refused")
			}
		}
	})
	b.Run("oauth", func(b *testing.B) {
		for b.Loop() {
			if _, err := apps.Identify(ctx, issued.AccessToken, "/mcp"); err != nil {
				b.Fatal(err)
			}
		}
	})
}
