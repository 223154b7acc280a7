package portal

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

var reviewField = regexp.MustCompile(`name="(seen|sha256)" value="([^"]*)"`)

// read opens a script's page, and returns the fields that its forms would send.
func (v *visitor) read(path string) (fields []string) {
	v.t.Helper()
	page := v.get(path)
	v.want(page, http.StatusOK)
	for _, found := range reviewField.FindAllStringSubmatch(page.markup, -1) {
		fields = append(fields, found[1:]...)
	}
	return fields
}

// decide reads a script's page, and presses one of its buttons.
func (v *visitor) decide(path, verb string) answer {
	v.t.Helper()
	return v.submit(path+"/"+verb, v.read(path)...)
}

// offer makes a new version of the seeded script, and returns its page.
func (s *site) offer(claim store.Claim, content string) string {
	s.t.Helper()
	_, err := claim.Offer(s.t.Context(), "chop-trees", "", content)
	must(s.t, err)
	_, path := s.newestScript()
	return path
}

func TestOnlyWhatWasReadIsApproved(t *testing.T) {
	s := newSite(t, nil)
	claim := s.play("alice", "oakley")
	s.live(claim, "")
	alice, bob, olive := s.signedIn("alice"), s.signedIn("bob"), s.operator("olive")
	read, path := s.newestScript()
	alice.want(alice.get("/library"), http.StatusOK, "chop-trees", "awaits review")
	olive.want(olive.get(path), http.StatusOK, ">U+202E</mark>", "hidden-warning", read.SHA256)

	newPath := s.offer(claim, "somethingElse()")
	olive.want(olive.post(path+"/approve", "sha256", read.SHA256), http.StatusNotFound, "may have changed")
	olive.want(olive.post(newPath+"/approve", "sha256", read.SHA256), http.StatusConflict, "not the content that you read")
	olive.want(olive.decide(newPath, "reject"), http.StatusOK, "1 rejected or withdrawn")
	alice.want(alice.get("/library"), http.StatusOK, ">rejected<")
	bob.wantNo(bob.get("/library"), "chop-trees")

	olive.want(olive.decide(newPath, "approve"), http.StatusOK, "Script approved")
	bob.want(bob.get("/library"), http.StatusOK, "chop-trees", "Version 2 by oakley")
	bob.want(bob.get(newPath), http.StatusOK, "somethingElse()")
	bob.wantNo(bob.get(newPath), "alice")
	bob.want(bob.post(newPath+"/withdraw", alice.read(newPath)...), http.StatusNotFound)
	alice.want(alice.decide(newPath, "withdraw"), http.StatusOK, ">withdrawn<")
	bob.want(bob.get(newPath), http.StatusNotFound)
}

func TestAReviewShowsWhatChangedAndCanGoBack(t *testing.T) {
	s := newSite(t, nil)
	claim, olive, bob := s.play("alice", "oakley"), s.operator("olive"), s.signedIn("bob")
	first := s.offer(claim, "walk()\nchop()\n")
	olive.decide(first, "approve")
	second := s.offer(claim, "walk()\ndrop\u202e()")
	olive.want(olive.get(second), http.StatusOK, `id="script-owner">alice<`, `"removed">-chop()<`, `"added">+drop<mark class="hidden">U+202E</mark>()<`, `href="`+first+`"`)
	olive.decide(second, "approve")
	olive.decide(first, "approve")
	bob.want(bob.get("/library"), http.StatusOK, "Version 1 by oakley")
	bob.want(bob.get(second), http.StatusNotFound)
}

func TestAStalePageOverridesNoDecision(t *testing.T) {
	s := newSite(t, nil)
	claim, olive, oscar := s.play("alice", "oakley"), s.operator("olive"), s.operator("oscar")
	first := s.offer(claim, "one()")
	stale := oscar.read(first)
	olive.decide(first, "reject")
	oscar.want(oscar.post(first+"/approve", stale...), http.StatusConflict, "since you opened it", ">rejected<")

	// Two decisions may have ended where they began.
	olive.decide(first, "approve")
	olive.decide(first, "withdraw")
	stale = oscar.read(first)
	olive.decide(first, "approve")
	olive.decide(first, "withdraw")
	oscar.want(oscar.post(first+"/approve", stale...), http.StatusConflict, "since you opened it")

	// The other decision may be about another version.
	stale = oscar.read(first)
	second := s.offer(claim, "two()")
	olive.decide(second, "approve")
	oscar.want(oscar.post(first+"/approve", stale...), http.StatusConflict, "since you opened it")
	oscar.want(oscar.get("/library"), http.StatusOK, "Version 2 by oakley")
}

func TestADeletedAvatarsScriptsAreStillReviewedAndWithdrawn(t *testing.T) {
	s := newSite(t, nil)
	claim, alice, olive := s.play("alice", "oakley"), s.signedIn("alice"), s.operator("olive")
	path := s.offer(claim, "one()")
	must(t, claim.Release(t.Context()))
	alice.submit("/avatars/oakley/delete", "confirm", "oakley")
	olive.want(olive.get("/operator"), http.StatusOK, `href="`+path+`"`)
	olive.want(olive.decide(path, "approve"), http.StatusOK, "Script approved")
	alice.want(alice.decide(path, "withdraw"), http.StatusOK, ">withdrawn<")
}
