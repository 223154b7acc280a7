package store_test

import (
	"testing"
	"time"

	"github.com/waygate/waygate/internal/secret"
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

func TestASessionOfAnEarlierReleaseStillSignsIn(t *testing.T) {
	// These bytes are a session as github.com/alexedwards/scs/v2 encodes it, which released versions used.
	const stored = "257f030102ff800001020108446561646c696e6501ff8200010656616c75657301ff8400000010ff810501010454696d6501ff8200000027ff83040101176d61705b737472696e675d696e74657266616365207b7d01ff8400010c011000004cff80010f010000000ee0e7b00000000000ffff01010773657373696f6e075b5d75696e74380a2400227b2276223a312c226f776e6572223a22616e6e222c2263737266223a22616263227d00"
	database, ctx := storetest.Database(t), t.Context()
	s := storetest.Open(t, database, storetest.Ring(t))
	must(storetest.Connect(t, database).Exec(ctx, `INSERT INTO sessions VALUES (sha256('cookie'), decode($1, 'hex'), now() + interval '1 hour')`, stored))
	if session := must(s.FindSession(ctx, secret.Digest("cookie"))); session.Owner != "ann" || session.CSRF != "abc" {
		t.Errorf("it reads as %+v", session)
	}
}

func TestLookingForGuildChecksLocksNothingWhileNoneIsDue(t *testing.T) {
	s, conn := watched(t)
	ctx := t.Context()
	must(s.DiscordOwner(ctx, "1", "Ann"))
	storetest.OK(t, s.RecordAdmission(ctx, "discord-1", []string{"2"}, "refresh"))
	// xmax is the last transaction that locked the row.
	lastLocker := func() (id string) {
		storetest.OK(t, conn.QueryRow(ctx, `SELECT xmax::text FROM sealing`).Scan(&id))
		return id
	}
	before := lastLocker()
	if checks := must(s.TakeGuildChecks(ctx, time.Minute)); len(checks) > 0 || lastLocker() != before {
		t.Errorf("got %v, or the key's row was locked", checks)
	}
	must(conn.Exec(ctx, `UPDATE owners SET guilds_due = now()`))
	if checks := must(s.TakeGuildChecks(ctx, time.Minute)); len(checks) != 1 || checks[0].RefreshToken != "refresh" || lastLocker() == before {
		t.Errorf("once a check is due, got %v", checks)
	}
}
