package store_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestADeletedAvatarKeepsItsNameForItsOwner(t *testing.T) {
	cfg := storetest.Database(t)
	s, ctx := storetest.Open(t, cfg, storetest.Ring(t)), t.Context()
	claim := furnish(t, s)
	secrets, life := must(claim.Secrets(ctx)), must(claim.AgentState(ctx)).Generation
	wantCode(t, create(t, s, "ann", "alder"), proto.Conflict)
	storetest.OK(t, s.Enable(ctx, ann, "alder", false))
	wantCode(t, s.DeleteAvatar(ctx, ann, "alder"), proto.Conflict)
	storetest.OK(t, claim.Release(ctx), s.DeleteAvatar(ctx, ann, "alder"))

	left := contents(t, storetest.Connect(t, cfg))
	for _, table := range []string{"goals", "feed", "progress", "files", "hiscores"} {
		if len(left[table]) > 0 {
			t.Errorf("%s still has %v", table, left[table])
		}
	}
	if spent := must(s.Owner(ctx, ann, "ann")).SpentToday; spent != 30 {
		t.Errorf("deleting left a spend of %d", spent)
	}
	wantCode(t, create(t, s, "bob", "alder"), proto.Conflict)
	storetest.OK(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	claim = mustClaim(t, s, "one")
	if memory := must(claim.AgentState(ctx)); must(claim.Secrets(ctx)) != secrets || memory.Generation == life || memory.Session != "" {
		t.Errorf("the new alder has another password, or the old memory: %+v", memory)
	}
}

func TestTheShownState(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	expect := func(err error, want avatar.Status) {
		t.Helper()
		if got := must(s.Avatar(ctx, ann, "alder")).Status; err != nil || got != want {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	}
	expect(create(t, s, "ann", "alder"), avatar.Status{State: avatar.Stopped})
	expect(s.Enable(ctx, ann, "alder", true), avatar.Status{State: avatar.Queued})
	expect(s.SetQueueReason(ctx, "no memory"), avatar.Status{State: avatar.Queued, Reason: "no memory"})
	claim := mustClaim(t, s, "one")
	waiting := avatar.Status{State: avatar.Waiting, Reason: "plan limit", Resumes: time.Unix(2e9, 0).UTC()}
	expect(claim.SetStatus(ctx, waiting), waiting)
	expect(s.SuspendOwner(ctx, store.Everyone, "ann", true), avatar.Status{State: avatar.Stopping})
	expect(claim.Release(ctx), avatar.Status{State: avatar.Stopped, Reason: "suspended by the operator"})
	if _, claimed, _ := s.Claim(ctx, "one", nil); claimed {
		t.Error("a suspended owner's avatar was taken")
	}
	expect(s.SuspendOwner(ctx, store.Everyone, "ann", false), avatar.Status{State: avatar.Queued})
	expect(mustClaim(t, s, "one").Fail(ctx, "bad key", ""), avatar.Status{State: avatar.Failed, Reason: "bad key"})
	expect(s.Enable(ctx, ann, "alder", false), avatar.Status{State: avatar.Stopped})
}

func TestAppendingAgainRepeatsNoLine(t *testing.T) {
	s, ctx, now := storetest.New(t), t.Context(), time.Now()
	claim := storetest.Claimed(t, s, "alder")
	line := func(seconds time.Duration, text string) avatar.Entry {
		return avatar.Entry{At: now.Add(seconds * time.Second), Kind: avatar.AgentText, Text: text}
	}
	first := []avatar.Entry{line(0, "one"), line(1, "two")}
	storetest.OK(t, claim.Append(ctx, first), claim.Append(ctx, append(first, line(2, "two"))))
	var texts []string
	for _, entry := range must(s.Feed(ctx, store.Everyone, "alder", store.FeedQuery{Limit: 10})) {
		texts = append(texts, entry.Text)
	}
	if diff := cmp.Diff([]string{"one", "two", "two"}, texts); diff != "" {
		t.Error(diff)
	}
}
