package store_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestOnlyTheContentThatWasReadIsApproved(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	claim := furnish(t, s)
	newest := func() store.Script { return must(s.Scripts(ctx, store.Everyone))[0] }
	library := func() (contents []string) {
		for _, script := range must(s.Scripts(ctx, bob)) {
			contents = append(contents, must(s.Script(ctx, bob, script.ID)).Content)
		}
		return contents
	}
	read := newest()
	must(claim.Offer(ctx, "chop.ts", "", "second"))
	wantCode(t, storetest.Decide(ctx, s, store.Everyone, read, store.Approved), proto.NotFound)
	wantCode(t, s.Decide(ctx, store.Everyone, store.Decision{ID: newest().ID, Review: store.Approved, SHA256: read.SHA256}), proto.Conflict)
	wantCode(t, storetest.Decide(ctx, s, ann, newest(), store.Approved), proto.Forbidden)
	storetest.OK(t, storetest.Decide(ctx, s, store.Everyone, newest(), store.Approved))

	if version := must(claim.Offer(ctx, "chop.ts", "", "second")); version != 0 {
		t.Errorf("the same content became version %d", version)
	}
	must(claim.Offer(ctx, "chop.ts", "", "third"))
	if got := library(); !cmp.Equal(got, []string{"second"}) {
		t.Errorf("before the new review the library has %q", got)
	}
	storetest.OK(t, storetest.Decide(ctx, s, store.Everyone, newest(), store.Approved))
	if got := library(); !cmp.Equal(got, []string{"third"}) {
		t.Errorf("after it the library has %q", got)
	}
	wantCode(t, storetest.Decide(ctx, s, bob, newest(), store.Withdrawn), proto.NotFound)
	storetest.OK(t, storetest.Decide(ctx, s, ann, newest(), store.Withdrawn))
	if version := must(claim.Offer(ctx, "chop.ts", "", "third")); version != 0 || library() != nil {
		t.Error("a withdrawn script came back")
	}
}
