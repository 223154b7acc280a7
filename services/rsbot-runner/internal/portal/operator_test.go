package portal

import (
	"net/http"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

func TestSuspension(t *testing.T) {
	s := newSite(t, nil)
	s.play("alice", "oakley")
	alice, olive := s.signedIn("alice"), s.operator("olive")
	alice.want(alice.post("/account/tokens", "name", "laptop"), http.StatusOK)
	olive.want(olive.submit("/operator/avatars/oakley/suspend"), http.StatusOK, "/operator/avatars/oakley/restore")
	alice.want(alice.get("/avatars/oakley"), http.StatusOK, ">suspended<")
	olive.want(olive.post("/operator/owners/olive/suspend"), http.StatusConflict, "yourself")

	open := alice.follow(t.Context(), "/avatars/oakley/events")
	olive.wantNo(olive.submit("/operator/owners/alice/suspend"), ">playing<")
	open.nextOf("end")
	s.awaitNoTokens("alice")
	again, link := s.stranger(), s.link("alice", time.Hour)
	again.want(again.post(setup.InvitePath, "link", link), http.StatusForbidden, "suspended")

	olive.submit("/operator/owners/alice/restore")
	if alice.isSignedIn() {
		t.Error("a session outlived the suspension")
	}
	again.want(again.submit(setup.InvitePath, "link", link), http.StatusOK, "Your avatars") // The refusal did not use it up.
}

func TestOperatorsAreMarkedAndSuspendingOneAsksFirst(t *testing.T) {
	s := newSite(t, withDiscord())
	ada, other, suspend := s.operator("ada"), s.signedInWithDiscord(chief), "/operator/owners/discord-"+chief.ID+"/suspend"
	ada.want(ada.get("/operator"), http.StatusOK, `<bdi>olive</bdi></h3><span class="state idle">operator</span></div>`)
	ada.want(ada.post(suspend), http.StatusOK, "Suspend the operator olive?")
	if !other.isSignedIn() {
		t.Fatal("the question suspended them")
	}
	ada.submit(suspend, "confirmed", "yes")
	if other.isSignedIn() {
		t.Error("the answer did not suspend them")
	}
}

func TestOperatorsActionsAreAuditedWithTheirOutcomes(t *testing.T) {
	s := newSite(t, nil)
	ada, olive := s.operator("ada"), s.operator("olive")
	s.signedIn("bob").submit("/account/budget", "dollars", "1")
	// The records stay in the outbox for this test to read.
	s.column(`CREATE RULE keep AS ON DELETE TO audit_outbox DO INSTEAD NOTHING`)
	ada.want(ada.post("/operator/owners/olive/suspend"), http.StatusOK)
	olive.want(olive.post("/operator/owners/nobody/suspend"), http.StatusNotFound)
	ada.submit("/operator/owners/olive/suspend", "confirmed", "yes")
	s.wantColumn(`SELECT concat_ws(' ', r->>'caller', r->>'outcome') FROM audit_outbox, LATERAL (SELECT convert_from(record, 'UTF8')::json r) j
		WHERE r->>'outcome' <> 'started' ORDER BY id`, "portal:ada approval_required", "portal:olive not_found", "portal:ada ok")
}

func TestNoTokenOutlivesASuspension(t *testing.T) {
	s, ctx := newSite(t, nil), t.Context()
	must(t, s.store.AddOwner(ctx, "alice"))
	giveToken := func() {
		_, err := s.fleet.CreateToken(ctx, store.Everyone, "alice", "laptop")
		must(t, err)
	}

	// The suspension begins and ends while no runner is running.
	giveToken()
	s.stop()
	must(t, s.store.SuspendOwner(ctx, store.Everyone, "alice", true))
	must(t, s.store.SuspendOwner(ctx, store.Everyone, "alice", false))
	s.restart(nil)
	s.awaitNoTokens("alice")

	// A token is made during the suspension, as by a login link that was sent before it.
	must(t, s.store.SuspendOwner(ctx, store.Everyone, "alice", true))
	testenv.Eventually(t, "the first revocation is done", func() bool { return len(s.column(`SELECT name FROM owners WHERE revoke_due`)) == 0 })
	giveToken()
	s.awaitNoTokens("alice")
}
