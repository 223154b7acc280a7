package store_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestANewerDatabaseIsRefused(t *testing.T) {
	cfg, ring := storetest.Database(t), storetest.Ring(t)
	s := storetest.Open(t, cfg, ring)
	must(storetest.Connect(t, cfg).Exec(t.Context(), `INSERT INTO schema_version (version_id, is_applied) VALUES (999, true)`))
	if err := s.Prepare(t.Context()); err == nil || !strings.Contains(err.Error(), "upgrade Waygate") {
		t.Errorf("got %v", err)
	}
	if err := s.Export(t.Context(), new(bytes.Buffer)); err != nil {
		t.Errorf("it cannot even be exported: %v", err)
	}
}

func TestADatabaseOfTheFirstFormatIsBroughtUpToDate(t *testing.T) {
	s, conn := watched(t)
	ctx, claim := t.Context(), furnish(t, s)
	// The allow-list admits the first of these. It has turned the others away, but the last two have been invited back.
	for _, id := range []string{"200000000000000001", "200000000000000002", "200000000000000003", "200000000000000004"} {
		must(s.DiscordOwner(ctx, id, ""))
	}
	storetest.OK(t, s.RecordAdmission(ctx, "discord-200000000000000001", nil, ""))
	storetest.OK(t, s.SaveSession(ctx, "ab", store.Session{Owner: "discord-200000000000000003"}, time.Now().Add(time.Hour)))
	must(s.Invite(ctx, "discord-200000000000000004", time.Hour))
	const toFirstFormat = `DROP TABLE charges, audit_outbox; DELETE FROM schema_version WHERE version_id > 1;
		ALTER TABLE spend DROP estimated, DROP unanswered; ALTER TABLE avatars DROP remedy, DROP heard_until; ALTER TABLE hiscores DROP reader;
		ALTER TABLE owners DROP barred, DROP revoke_due, DROP discord_token, DROP guilds_due`
	must(conn.Exec(ctx, toFirstFormat))
	want := contents(t, conn)
	storetest.OK(t, s.Check(ctx), s.Prepare(ctx))
	if barred := must(s.OwnersToRevoke(ctx, true)); !cmp.Equal(barred, []string{"discord-200000000000000002"}) {
		t.Errorf("these owners are barred: %v", barred)
	}
	storetest.OK(t, claim.Charge(ctx, "second", avatar.Usage{}))
	must(conn.Exec(ctx, toFirstFormat))
	if diff := cmp.Diff(want, contents(t, conn)); diff != "" {
		t.Error(diff)
	}
}

func TestADumpLoadsWholeOrNotAtAll(t *testing.T) {
	from, ring, ctx := storetest.Database(t), storetest.Ring(t), t.Context()
	source := storetest.Open(t, from, ring)
	secrets := must(furnish(t, source).Secrets(ctx))
	storetest.OK(t, source.Unregister(ctx, "one"))
	var dump bytes.Buffer
	storetest.OK(t, source.Export(ctx, &dump))

	to := storetest.Database(t)
	target, conn := storetest.Open(t, to, ring), storetest.Connect(t, to)
	storetest.OK(t, create(t, target, "cat", "cedar"))
	before := contents(t, conn)
	whole := dump.String()
	for want, bad := range map[string]string{
		"cut short":       whole[:len(whole)*2/3],
		"not a dump":      "DROP TABLE owners;\n",
		"upgrade Waygate": strings.Replace(whole, "format ", "format 99", 1),
		"foreign key":     strings.Replace(whole, "\nann\t", "\nzed\t", 1),
	} {
		if err := target.Import(ctx, strings.NewReader(bad)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if diff := cmp.Diff(before, contents(t, conn)); diff != "" {
		t.Fatalf("a refused dump changed the database: %s", diff)
	}

	storetest.OK(t, target.Import(ctx, strings.NewReader("\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n"))))
	if diff := cmp.Diff(contents(t, storetest.Connect(t, from)), contents(t, conn)); diff != "" {
		t.Error(diff)
	}
	claim := mustClaim(t, target, "two")
	storetest.OK(t, claim.ChangeGoal(ctx, avatar.Done, "ids go on where they left off"), claim.Append(ctx, []avatar.Entry{{At: time.Now()}}))
	if must(claim.Secrets(ctx)) != secrets {
		t.Error("the secrets changed")
	}
	if err := target.Import(ctx, strings.NewReader(whole)); err == nil || !strings.Contains(err.Error(), "stop") {
		t.Errorf("a dump was loaded under a live runner: %v", err)
	}
}
