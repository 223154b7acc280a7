package store_test

import (
	"testing"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestAnInvitationWorksOnce(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	storetest.OK(t, s.AddOwner(ctx, "ann"), s.AddOwner(ctx, "bob"))
	replaced, secret, expired := must(s.Invite(ctx, "ann", time.Hour)), must(s.Invite(ctx, "ann", time.Hour)), must(s.Invite(ctx, "bob", -time.Second))
	if owner := must(s.Redeem(ctx, secret)); owner != "ann" {
		t.Errorf("it signed in %q", owner)
	}
	for _, dead := range []string{secret, replaced, expired, ""} {
		_, err := s.Redeem(ctx, dead)
		wantCode(t, err, proto.NotFound)
	}
}
