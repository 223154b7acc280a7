package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func awaitBlocked(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	testenv.Eventually(t, "a query waits for this connection", func() (blocked bool) {
		storetest.OK(t, conn.QueryRow(t.Context(), `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`).Scan(&blocked))
		return blocked
	})
}

func TestAnAvatarTakenDuringAClaimIsNotTakenAgain(t *testing.T) {
	s, conn := watched(t)
	ctx := t.Context()
	storetest.OK(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	must(s.RenewLease(ctx, "quick", time.Hour))
	// The view holds a claim up after it has begun to read, and before it locks the avatar.
	must(conn.Exec(ctx, `ALTER TABLE owners RENAME TO people;
		CREATE VIEW owners AS SELECT * FROM people WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL; SELECT pg_advisory_lock(1)`))
	taken := make(chan bool, 1)
	go func() {
		_, claimed, err := s.Claim(ctx, "slow", nil)
		if err != nil {
			t.Error(err)
		}
		taken <- claimed
	}()
	awaitBlocked(t, conn)
	must(conn.Exec(ctx, `UPDATE avatars SET holder = 'quick'`))
	must(conn.Exec(ctx, `SELECT pg_advisory_unlock(1)`))
	if <-taken {
		t.Error("both runners took the avatar")
	}
}

func TestAFullRunnerDoesNotQueueWhatAnotherJustTook(t *testing.T) {
	s, conn := watched(t)
	ctx := t.Context()
	storetest.OK(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	must(s.RenewLease(ctx, "other", time.Hour))
	must(conn.Exec(ctx, `BEGIN; UPDATE avatars SET holder = 'other', state = 'playing'`))
	explained := make(chan error, 1)
	go func() { explained <- s.SetQueueReason(ctx, "no memory") }()
	awaitBlocked(t, conn)
	must(conn.Exec(ctx, `COMMIT`))
	storetest.OK(t, <-explained)
	if got := must(s.Avatar(ctx, ann, "alder")).Status; got.State != avatar.Playing {
		t.Errorf("got %+v", got)
	}
}

func TestARestartKeepsRunningAvatarsAheadOfQueuedOnes(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	storetest.OK(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true), create(t, s, "bob", "birch"), s.Enable(ctx, bob, "birch", true))
	storetest.OK(t, mustClaim(t, s, "one").Release(ctx))
	if name := mustClaim(t, s, "one").Name(); name != "alder" {
		t.Fatalf("after a stop, the runner took %s", name)
	}
	storetest.OK(t, s.ReleaseUnplayed(ctx, "one", nil))
	if name := mustClaim(t, s, "one").Name(); name != "alder" {
		t.Errorf("after a kill, the runner took %s", name)
	}
}

func TestAFailureDoesNotOutliveAStop(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	claim := furnish(t, s)
	storetest.OK(t, s.Enable(ctx, ann, "alder", false), claim.Fail(ctx, "bad key", ""))
	if got := must(s.Avatar(ctx, ann, "alder")).Status; got != (avatar.Status{State: avatar.Stopped}) {
		t.Errorf("got %+v", got)
	}
}

func TestAChangeOfGoalCanBeTriedTwice(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	claim := furnish(t, s)
	storetest.OK(t, claim.ChangeGoal(ctx, avatar.Done, "Fish"), claim.ChangeGoal(ctx, avatar.Done, "Fish"))
	if goals := must(s.Goals(ctx, ann, "alder", 10)); len(goals) != 2 || goals[0].Outcome != avatar.Active {
		t.Errorf("got %+v", goals)
	}
}

func TestAChargeThatTimedOutIsNotMadeLater(t *testing.T) {
	s, conn := watched(t)
	ctx, claim := t.Context(), furnish(t, s)
	// A server that is slow may be just as slow to hear of a cancellation.
	must(conn.Exec(ctx, `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			BEGIN PERFORM pg_advisory_xact_lock(1); EXCEPTION WHEN query_canceled THEN PERFORM pg_advisory_xact_lock(1); END;
			RETURN NEW; END $$;
		CREATE TRIGGER slow BEFORE UPDATE ON spend FOR EACH ROW EXECUTE FUNCTION slow()`))
	must(conn.Exec(ctx, `SELECT pg_advisory_lock(1)`))
	attempt, giveUp := context.WithCancel(ctx)
	charged := make(chan error, 1)
	go func() { charged <- claim.Charge(attempt, "given up", avatar.Usage{Cost: 100}) }()
	awaitBlocked(t, conn)
	giveUp()
	if <-charged == nil {
		t.Fatal("the first attempt succeeded")
	}
	must(conn.Exec(ctx, `SELECT pg_advisory_unlock(1)`))
	storetest.OK(t, claim.Charge(ctx, "later", avatar.Usage{Cost: 100}))
	if spent := must(s.Owner(ctx, ann, "ann")).SpentToday; spent != 130 {
		t.Errorf("spent %d, want 130", spent)
	}
}

func TestAnotherRunnersOlderSaveDoesNotReplaceANewerScore(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	furnish(t, s)
	must(s.SetScore(ctx, store.SavesFolder{Name: "two"}, store.Score{Avatar: "alder", Skills: []avatar.Skill{{Name: "Woodcutting", Level: 1}}, Saved: time.Now().Add(-time.Hour)}))
	if got := must(s.Scores(ctx))[0].Skills[0]; got != skills[0] {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsThatPassAreWorthAnotherTry(t *testing.T) {
	s, conn := watched(t)
	storetest.OK(t, s.AddOwner(t.Context(), "ann"))
	for condition, code := range map[string]proto.Code{
		"disk_full": proto.Unavailable, "too_many_connections": proto.Unavailable, "deadlock_detected": proto.Unavailable,
		"read_only_sql_transaction": proto.Unavailable, "query_canceled": proto.Unavailable, "check_violation": proto.Failed,
	} {
		must(conn.Exec(t.Context(), `CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE `+condition+`; END $$;
			CREATE OR REPLACE TRIGGER refuse BEFORE UPDATE ON owners EXECUTE FUNCTION refuse()`))
		wantCode(t, s.SetBudget(t.Context(), ann, "ann", 1), code)
	}
}

func TestAnOwnerCannotRacePastTheLimit(t *testing.T) {
	s := storetest.New(t)
	var creating sync.WaitGroup
	for i := range 12 {
		creating.Go(func() {
			if err := create(t, s, "ann", fmt.Sprint("a", i)); err != nil {
				wantCode(t, err, proto.TooLarge)
			}
		})
	}
	creating.Wait()
	if made := must(s.Avatars(t.Context(), ann)); len(made) != 3 {
		t.Errorf("%d avatars were made, want 3", len(made))
	}
}

func TestOneRunnerHoldsAnAvatarUntilItsLeaseEnds(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	storetest.OK(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	holds := make(chan store.Claim, 8)
	var claiming sync.WaitGroup
	for i := range cap(holds) {
		claiming.Go(func() {
			must(s.RenewLease(ctx, fmt.Sprint(i), time.Hour))
			if claim, claimed, _ := s.Claim(ctx, fmt.Sprint(i), nil); claimed {
				holds <- claim
			}
		})
	}
	claiming.Wait()
	if len(holds) != 1 {
		t.Fatalf("%d runners took the avatar", len(holds))
	}
	first, winner := <-holds, must(s.Avatar(ctx, ann, "alder")).Runner

	must(s.RenewLease(ctx, winner, -time.Second))
	if a := must(s.Avatar(ctx, ann, "alder")); a.State != avatar.Queued || a.Runner != "" {
		t.Errorf("with its runner gone, it is %s on %q", a.State, a.Runner)
	}
	mustClaim(t, s, "next")
	if held := must(s.RenewLease(ctx, winner, time.Hour)); len(held) != 0 {
		t.Errorf("the old runner came back to %v", held)
	}
	_, secretsErr := first.Secrets(ctx)
	for _, err := range []error{secretsErr, first.Release(ctx), first.Fail(ctx, "no", ""), first.ChangeGoal(ctx, avatar.Done, "x"), first.SaveFiles(ctx, 1, nil), first.Append(ctx, nil)} {
		if !errors.Is(err, store.ErrLost) {
			t.Errorf("the old hold gave %v", err)
		}
	}
}
