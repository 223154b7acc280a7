package mcpfront_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/proto"
)

// portal asks the front for owners' tokens, with the login that rsbot-runner has.
type portal struct {
	create func(asked admin.Token) (admin.NewToken, error)
	revoke func(owner, name string) error
	list   func(owner string) []admin.Token
}

func (r *rig) portal() portal {
	ctx, conn := r.t.Context(), r.hub.Connect(bus.Identity{Service: "rsbot-runner", Instance: "default"})
	return portal{
		create: func(asked admin.Token) (admin.NewToken, error) { return admin.CreateOwnerToken.Ask(ctx, conn, asked) },
		revoke: func(owner, name string) error {
			_, err := admin.RevokeOwnerToken.Ask(ctx, conn, admin.Token{Owner: owner, Name: name})
			return err
		},
		list: func(owner string) []admin.Token {
			own, err := admin.ListOwnerTokens.Ask(ctx, conn, admin.Token{Owner: owner})
			if err != nil {
				r.t.Fatal(err)
			}
			return own.Tokens
		},
	}
}

func wantCode(t *testing.T, what string, err error, want proto.Code) {
	t.Helper()
	if err == nil || proto.CodeOf(err) != want {
		t.Errorf("%s: got %v, want %s", what, err, want)
	}
}

func testAnOwnerCannotCloseAnOpenFront(t *testing.T, r *rig) {
	_, err := r.portal().create(admin.Token{Owner: "ann", Name: "laptop"})
	wantCode(t, "the first token", err, proto.NotConfigured)
	if status := r.client(modern, "").send(t.Context(), "tools/list", "").status; status != http.StatusOK {
		t.Errorf("a client without a token gets %d", status)
	}
}

func TestOwnersManageOnlyTheirOwnNarrowTokens(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.token("laptop", proto.Write, "rsbot", "", "ann") // the operator's gift, which stays the operator's
	p := r.portal()
	wantCode(t, "revoking the operator's token", p.revoke("ann", "laptop"), proto.NotFound)

	made, err := p.create(admin.Token{Owner: "ann", Name: "laptop", Role: proto.Admin, Game: "test"})
	if own := p.list("ann"); err != nil || len(own) != 1 || own[0].Name != "laptop" || own[0].Role != proto.Write || own[0].Game != "rsbot" {
		t.Fatalf("ann has %+v (%v)", own, err)
	}
	listTools := func() response { return r.client(modern, made.Secret).send(t.Context(), "tools/list", "") }
	if got := listTools(); got.status != http.StatusOK || strings.Contains(got.body, `"test_`) {
		t.Errorf("the token lists, with %d: %s", got.status, got.body)
	}

	if others := p.list("bob"); len(others) > 0 {
		t.Errorf("bob sees %+v", others)
	}
	for _, name := range []string{"laptop", "laptop@ann"} {
		wantCode(t, "bob revoking "+name, p.revoke("bob", name), proto.NotFound)
	}
	if err := p.revoke("ann", "laptop"); err != nil || listTools().status != http.StatusUnauthorized {
		t.Errorf("after revoking (%v), the token gets %d", err, listTools().status)
	}
}

func TestOwnersTokensHaveLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.token("first", proto.Admin, "", "", "")
	p := r.portal()
	for _, bad := range []admin.Token{{Name: "laptop"}, {Owner: "ann"}, {Owner: "ann", Name: "x@bob"}, {Owner: "ann", Name: strings.Repeat("x", 25)}} {
		_, err := p.create(bad)
		wantCode(t, fmt.Sprintf("%q of %q", bad.Name, bad.Owner), err, proto.InvalidArguments)
	}
	longest := admin.Token{Owner: "discord-12345678901234567890"}
	for i := range 10 {
		longest.Name = fmt.Sprint(strings.Repeat("x", 23), i)
		if _, err := p.create(longest); err != nil {
			t.Fatal(err)
		}
	}
	_, err := p.create(admin.Token{Owner: longest.Owner, Name: "eleventh"})
	wantCode(t, "the eleventh", err, proto.TooLarge)
	if _, err := p.create(admin.Token{Owner: "bob", Name: longest.Name}); err != nil {
		t.Errorf("another owner's first, of the same name: %v", err)
	}
}

func TestShuttingAnOwnerOutEndsTheirTokensSignInsAppsAndStreams(t *testing.T) {
	t.Parallel()
	r := newPublicRig(t)
	gift, bobs := r.token("gift", proto.Write, "", "", "ann"), r.token("bobs", proto.Write, "", "", "bob")
	browser := r.signIn(admin.Token{Name: "ann", Role: proto.Write, Owner: "ann"})
	app := r.newApp("Claude")
	connected := app.connect(browser, "", "")
	stream := r.client(modern, gift).listen()

	_, err := admin.RevokeOwner.Ask(t.Context(), r.hub.Connect(bus.Identity{Service: "rsbot-runner", Instance: "default"}), admin.Token{Owner: "ann"})
	if err != nil {
		t.Fatal(err)
	}
	stream.last()
	equal(t, "the token", r.statusAt("/mcp", gift), http.StatusUnauthorized)
	equal(t, "the status page", browser.Open(publicURL).Status, http.StatusUnauthorized)
	equal(t, "the app", r.statusAt("/mcp", connected.Access), http.StatusUnauthorized)
	equal(t, "the app's refresh", app.refresh(connected.Refresh, "").Error, "invalid_grant")
	equal(t, "another owner's token", r.statusAt("/mcp", bobs), http.StatusOK)
}
