package portal

import (
	"net/http"
	"testing"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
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
