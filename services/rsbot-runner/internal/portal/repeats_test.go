package portal

import (
	"net/http"
	"testing"
)

func TestAFormThatIsMeantAgainActsAgain(t *testing.T) {
	s := newSite(t, nil)
	alice := s.signedIn("alice")
	alice.submit("/account/budget", "page", "first", "dollars", "1")
	alice.submit("/account/budget", "page", "second", "dollars", "9")
	alice.submit("/account/budget", "page", "first", "dollars", "1") // The Back button has restored the first page.
	s.wantColumn(`SELECT daily_budget::text FROM owners`, "1000000")
}

func TestATokensSecretIsShownAgainOnlyToItsSessionUntilItIsRevoked(t *testing.T) {
	s := newSite(t, nil)
	s.play("alice", "oakley")
	alice, bob := s.signedIn("alice"), s.signedIn("bob")
	create := func(v *visitor) answer { return v.post("/account/tokens", "page", "same", "name", "laptop") }
	first := create(alice)
	alice.want(first, http.StatusOK, "wg_")
	alice.submit("/avatars/oakley/direction", "page", "another", "direction", "Fish")
	if create(bob).markup == first.markup || create(alice).markup != first.markup {
		t.Error("the first answer should go to alice again, and not to bob")
	}
	bob.csrf = alice.csrf
	bob.want(create(bob), http.StatusForbidden)

	alice.submit("/account/tokens/laptop/revoke", "page", "another")
	if create(alice).markup == first.markup {
		t.Error("a revoked secret was shown as new")
	}
}

func TestSigningOutEverywhereNeedsASession(t *testing.T) {
	s := newSite(t, nil)
	lost, expired := s.signedIn("alice"), s.signedIn("alice")
	expired.submit("/sign-out")
	expired.want(expired.post("/sign-out/everywhere", "page", "one"), http.StatusUnauthorized, "nothing was changed")
	if !lost.isSignedIn() {
		t.Error("a form without a session had an effect")
	}
}
