package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const apiKey = "sk-ant-made-up-for-ann"

var ann, bob = store.Of("ann"), store.Of("bob")

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantCode(t *testing.T, err error, code proto.Code) {
	t.Helper()
	if err == nil || proto.CodeOf(err) != code {
		t.Errorf("got %v, want the code %s", err, code)
	}
}

func create(t *testing.T, s *store.Store, owner, name string) error {
	t.Helper()
	ok(t, s.AddOwner(t.Context(), owner))
	return s.CreateAvatar(t.Context(), store.Of(owner), avatar.Avatar{Name: name, Owner: owner, Engine: avatar.OpenCode, Provider: avatar.Anthropic, Model: "m"}, 3)
}

func claim(t *testing.T, s *store.Store, runner string) store.Hold {
	t.Helper()
	must(s.Renew(t.Context(), runner, time.Hour))
	hold, claimed, err := s.Claim(t.Context(), runner, nil)
	if !claimed {
		t.Fatalf("%s took nothing: %v", runner, err)
	}
	return hold
}

var skills = []avatar.Skill{{Name: "Woodcutting", Level: 11, XP: 1250}}

// furnish gives ann's avatar alder a row in every table.
func furnish(t *testing.T, s *store.Store) store.Hold {
	t.Helper()
	ctx := t.Context()
	ok(t, create(t, s, "ann", "alder"), s.AddOwner(ctx, "bob"), s.Enable(ctx, ann, "alder", true), s.Direct(ctx, ann, "alder", "chop\ttrees\n\\."),
		s.SetCredential(ctx, ann, "ann", avatar.Credential{Provider: avatar.Anthropic, Secret: apiKey}))
	hold := claim(t, s, "one")
	ok(t, hold.ChangeGoal(ctx, avatar.Done, "Reach level 15"),
		hold.Append(ctx, []avatar.Entry{{At: time.Now(), Kind: avatar.AgentText, Text: "hello"}}),
		hold.Sight(ctx, avatar.Sighting{At: time.Now(), X: 3222, Skills: skills}),
		hold.SaveFiles(ctx, 1, map[string][]byte{"TASK.md": []byte("# Task"), "empty": nil}),
		hold.Charge(ctx, "first", avatar.Usage{Input: 10, Cost: 30}),
		hold.Remember(ctx, store.Memory{Session: "ses_1", Turns: 2}),
		s.Sessions().CommitCtx(ctx, "cookie", []byte("data"), time.Now().Add(time.Hour)))
	must(hold.Offer(ctx, "chop.ts", "Chops.", "await bot.chopTree()"))
	must(s.SetScore(ctx, store.Score{Avatar: "alder", Skills: skills, Saved: time.Now()}))
	must(s.Invite(ctx, "ann", time.Hour))
	return hold
}

// contents returns every row of every table, as text.
func contents(t *testing.T, conn *pgx.Conn) map[string][]string {
	t.Helper()
	column := func(sql string) []string {
		return must(pgx.CollectRows(must(conn.Query(t.Context(), sql)), pgx.RowTo[string]))
	}
	tables := map[string][]string{}
	for _, table := range column(`SELECT tablename FROM pg_tables WHERE schemaname = 'rsbot' AND tablename <> 'schema_version'`) {
		tables[table] = column(`SELECT t::text FROM ` + table + ` t ORDER BY 1`)
	}
	return tables
}

func TestAnotherOwnerCanNeitherSeeNorChangeAnything(t *testing.T) {
	cfg := storetest.Database(t)
	s, conn, ctx := storetest.Open(t, cfg, storetest.Ring(t)), storetest.Connect(t, cfg), t.Context()
	furnish(t, s)
	script := must(s.Scripts(ctx, ann))[0]
	before := contents(t, conn)

	// Each method that takes a scope, with arguments that reach ann's data.
	arguments := map[string][]any{
		"Owners": {}, "Owner": {"ann"}, "SetBudget": {"ann", avatar.Dollar}, "SetOperator": {"bob", true}, "SuspendOwner": {"ann", true},
		"Credentials": {"ann"}, "SetCredential": {"ann", avatar.Credential{Provider: avatar.Anthropic}}, "RemoveCredential": {"ann", avatar.Anthropic},
		"Avatars": {}, "Avatar": {"alder"}, "CreateAvatar": {avatar.Avatar{Name: "birch", Owner: "ann"}, 3}, "DeleteAvatar": {"alder"},
		"Enable": {"alder", false}, "Direct": {"alder", "drop it all"}, "SuspendAvatar": {"alder", true},
		"Goals": {"alder", 5}, "Feed": {"alder", store.FeedQuery{Limit: 5}}, "Progress": {"alder", time.Time{}}, "Spending": {"ann", 7}, "File": {"alder", "TASK.md"},
		"Scripts": {}, "Script": {script.ID}, "Approve": {script.ID, script.SHA256}, "Reject": {script.ID}, "Withdraw": {script.ID},
	}
	for method, call := range reflect.ValueOf(s).Methods() {
		if call.Type().NumIn() < 2 || call.Type().In(1) != reflect.TypeFor[store.Scope]() {
			continue
		}
		rest, listed := arguments[method.Name]
		if !listed {
			t.Errorf("add %s to this test", method.Name)
			continue
		}
		as := func(sc store.Scope) (found string, err error) {
			var in []reflect.Value
			for _, argument := range append([]any{ctx, sc}, rest...) {
				in = append(in, reflect.ValueOf(argument))
			}
			out := call.Call(in)
			err, _ = reflect.TypeAssert[error](out[len(out)-1])
			if first := out[0]; len(out) == 2 && !first.IsZero() && (first.Kind() != reflect.Slice || first.Len() > 0) {
				found = fmt.Sprint(first)
			}
			return found, err
		}
		reads := call.Type().NumOut() == 2
		if reads {
			if found, err := as(ann); found == "" {
				t.Errorf("%s gives ann nothing: %v", method.Name, err)
			}
		}
		for _, stranger := range []store.Scope{bob, {}} {
			found, err := as(stranger)
			if ownRow := method.Name == "Owners" && !strings.Contains(found, "ann"); (found != "" && !ownRow) || (!reads && err == nil) {
				t.Errorf("%s gives %v %q, %v", method.Name, stranger, found, err)
			}
		}
	}
	if diff := cmp.Diff(before, contents(t, conn)); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsAreSealedAndSurviveARotation(t *testing.T) {
	cfg, ring := storetest.Database(t), storetest.Ring(t)
	s, conn, ctx := storetest.Open(t, cfg, ring), storetest.Connect(t, cfg), t.Context()
	hold := furnish(t, s)
	secrets, before := must(hold.Secrets(ctx)), contents(t, conn)
	if secrets.Credential.Secret != apiKey || len(secrets.Password) != 20 {
		t.Fatalf("got %+v", secrets)
	}
	for _, secret := range []string{secrets.Password, apiKey, "cookie"} {
		if all := fmt.Sprint(before); strings.Contains(all, secret) || strings.Contains(all, fmt.Sprintf("%x", secret)) {
			t.Errorf("the database holds %q in the clear", secret)
		}
	}

	// Another process rotates, while this one goes on sealing.
	var sealing sync.WaitGroup
	for i := range 10 {
		sealing.Go(func() { _ = create(t, s, fmt.Sprint("owner", i), fmt.Sprint("a", i)) })
	}
	rotator := storetest.Open(t, cfg, ring)
	must(rotator.RotateKey(ctx))
	sealing.Wait()
	if count := must(rotator.RotateKey(ctx)); count != 12 {
		t.Errorf("%d secrets were sealed again, want 12", count)
	}
	if after := contents(t, conn); cmp.Equal(before["credentials"], after["credentials"]) || must(hold.Secrets(ctx)) != secrets {
		t.Error("the rotation did nothing, or changed a secret")
	}

	stranger := must(store.New(cfg, storetest.Ring(t)))
	defer stranger.Close()
	if err := stranger.Prepare(ctx); err == nil || !strings.Contains(err.Error(), "copy that file") {
		t.Errorf("a runner without the key: %v", err)
	}
	must(conn.Exec(ctx, `UPDATE credentials SET base_url = 'https://elsewhere.example'`))
	if _, err := hold.Secrets(ctx); err == nil {
		t.Error("a credential opened for another URL")
	}
}

func TestADeletedAvatarKeepsItsNameForItsOwner(t *testing.T) {
	cfg := storetest.Database(t)
	s, ctx := storetest.Open(t, cfg, storetest.Ring(t)), t.Context()
	hold := furnish(t, s)
	secrets, life := must(hold.Secrets(ctx)), must(hold.Memory(ctx)).Life
	wantCode(t, create(t, s, "ann", "alder"), proto.Conflict)
	ok(t, s.Enable(ctx, ann, "alder", false))
	wantCode(t, s.DeleteAvatar(ctx, ann, "alder"), proto.Conflict)
	ok(t, hold.Release(ctx), s.DeleteAvatar(ctx, ann, "alder"))

	left := contents(t, storetest.Connect(t, cfg))
	for _, table := range []string{"goals", "feed", "progress", "files", "scripts", "hiscores"} {
		if len(left[table]) > 0 {
			t.Errorf("%s still has %v", table, left[table])
		}
	}
	if spent := must(s.Owner(ctx, ann, "ann")).SpentToday; spent != 30 {
		t.Errorf("deleting left a spend of %d", spent)
	}
	wantCode(t, create(t, s, "bob", "alder"), proto.Conflict)
	ok(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	hold = claim(t, s, "one")
	if memory := must(hold.Memory(ctx)); must(hold.Secrets(ctx)) != secrets || memory.Life == life || memory.Session != "" {
		t.Errorf("the new alder has another password, or the old memory: %+v", memory)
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
	ok(t, create(t, s, "ann", "alder"), s.Enable(ctx, ann, "alder", true))
	holds := make(chan store.Hold, 8)
	var claiming sync.WaitGroup
	for i := range cap(holds) {
		claiming.Go(func() {
			must(s.Renew(ctx, fmt.Sprint(i), time.Hour))
			if hold, claimed, _ := s.Claim(ctx, fmt.Sprint(i), nil); claimed {
				holds <- hold
			}
		})
	}
	claiming.Wait()
	if len(holds) != 1 {
		t.Fatalf("%d runners took the avatar", len(holds))
	}
	first, winner := <-holds, must(s.Avatar(ctx, ann, "alder")).Runner

	must(s.Renew(ctx, winner, -time.Second))
	if a := must(s.Avatar(ctx, ann, "alder")); a.State != avatar.Queued || a.Runner != "" {
		t.Errorf("with its runner gone, it is %s on %q", a.State, a.Runner)
	}
	claim(t, s, "next")
	if held := must(s.Renew(ctx, winner, time.Hour)); len(held) != 0 {
		t.Errorf("the old runner came back to %v", held)
	}
	_, secretsErr := first.Secrets(ctx)
	for _, err := range []error{secretsErr, first.Release(ctx), first.Fail(ctx, "no"), first.ChangeGoal(ctx, avatar.Done, "x"), first.SaveFiles(ctx, 1, nil), first.Append(ctx, nil)} {
		if !errors.Is(err, store.ErrLost) {
			t.Errorf("the old hold gave %v", err)
		}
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
	expect(s.ExplainQueue(ctx, "no memory"), avatar.Status{State: avatar.Queued, Reason: "no memory"})
	hold := claim(t, s, "one")
	waiting := avatar.Status{State: avatar.Waiting, Reason: "plan limit", Resumes: time.Unix(2e9, 0).UTC()}
	expect(hold.SetStatus(ctx, waiting), waiting)
	expect(s.SuspendOwner(ctx, store.Everyone, "ann", true), avatar.Status{State: avatar.Stopping})
	expect(hold.Release(ctx), avatar.Status{State: avatar.Stopped, Reason: "suspended by the operator"})
	if _, claimed, _ := s.Claim(ctx, "one", nil); claimed {
		t.Error("a suspended owner's avatar was taken")
	}
	expect(s.SuspendOwner(ctx, store.Everyone, "ann", false), avatar.Status{State: avatar.Queued})
	expect(claim(t, s, "one").Fail(ctx, "bad key"), avatar.Status{State: avatar.Failed, Reason: "bad key"})
	expect(s.Enable(ctx, ann, "alder", false), avatar.Status{State: avatar.Stopped})
}

func TestOnlyTheContentThatWasReadIsApproved(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	hold := furnish(t, s)
	newest := func() store.Script { return must(s.Scripts(ctx, store.Everyone))[0] }
	library := func() (contents []string) {
		for _, script := range must(s.Scripts(ctx, bob)) {
			contents = append(contents, must(s.Script(ctx, bob, script.ID)).Content)
		}
		return contents
	}
	read := newest()
	must(hold.Offer(ctx, "chop.ts", "", "second"))
	wantCode(t, s.Approve(ctx, store.Everyone, read.ID, read.SHA256), proto.NotFound)
	wantCode(t, s.Approve(ctx, store.Everyone, newest().ID, read.SHA256), proto.Conflict)
	wantCode(t, s.Approve(ctx, ann, newest().ID, newest().SHA256), proto.Forbidden)
	ok(t, s.Approve(ctx, store.Everyone, newest().ID, newest().SHA256))

	if version := must(hold.Offer(ctx, "chop.ts", "", "second")); version != 0 {
		t.Errorf("the same content became version %d", version)
	}
	must(hold.Offer(ctx, "chop.ts", "", "third"))
	if got := library(); !cmp.Equal(got, []string{"second"}) {
		t.Errorf("before the new review the library has %q", got)
	}
	ok(t, s.Approve(ctx, store.Everyone, newest().ID, newest().SHA256))
	if got := library(); !cmp.Equal(got, []string{"third"}) {
		t.Errorf("after it the library has %q", got)
	}
	wantCode(t, s.Withdraw(ctx, bob, newest().ID), proto.NotFound)
	ok(t, s.Withdraw(ctx, ann, newest().ID))
	if version := must(hold.Offer(ctx, "chop.ts", "", "third")); version != 0 || library() != nil {
		t.Error("a withdrawn script came back")
	}
}

func TestTheFeedIsCappedAndTakesAnyBytes(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	hold := furnish(t, s)
	entries := make([]avatar.Entry, 2500)
	for i := range entries {
		entries[i] = avatar.Entry{At: time.Now(), Kind: avatar.ToolCall, Text: fmt.Sprint(i, "\x00\xff")}
	}
	ok(t, hold.Append(ctx, entries))
	kept := must(s.Feed(ctx, ann, "alder", store.FeedQuery{Limit: 5000}))
	if len(kept) != 2000 || kept[0].Text != "500\uFFFD\uFFFD" {
		t.Fatalf("%d entries are kept, from %q", len(kept), kept[0].Text)
	}
	for query, want := range map[store.FeedQuery][]avatar.Entry{
		{Limit: 2}: kept[1998:], {After: kept[4].ID, Limit: 2}: kept[5:7], {Before: kept[4].ID, Limit: 2}: kept[2:4], {Kind: avatar.Notice, Limit: 2}: {},
	} {
		if diff := cmp.Diff(want, must(s.Feed(ctx, ann, "alder", query))); diff != "" {
			t.Errorf("%+v: %s", query, diff)
		}
	}
	_, err := s.Avatar(ctx, ann, "al\x00der")
	wantCode(t, err, proto.NotFound)
}

func TestTidyThinsWhatGrows(t *testing.T) {
	cfg := storetest.Database(t)
	s, conn, ctx := storetest.Open(t, cfg, storetest.Ring(t)), storetest.Connect(t, cfg), t.Context()
	furnish(t, s)
	fresh := contents(t, conn)
	ok(t, s.Tidy(ctx))
	if diff := cmp.Diff(fresh, contents(t, conn)); diff != "" {
		t.Errorf("fresh rows were removed: %s", diff)
	}
	must(conn.Exec(ctx, `
		INSERT INTO progress SELECT 'alder', h, h, '[]' FROM generate_series(now() - interval '800 days', now() - interval '2 hours', '4 hours') h;
		INSERT INTO goals (avatar, text, outcome) SELECT 'alder', 'g', 'done' FROM generate_series(1, 600);
		UPDATE sessions SET expires = now(); UPDATE invitations SET expires = now(); UPDATE spend SET day = day - 401;
		UPDATE charges SET made = made - interval '31 days'`))
	ok(t, s.Tidy(ctx))
	left := contents(t, conn)
	if n := len(left["progress"]); n < 795 || n > 810 || len(left["goals"]) != 501 || len(left["sessions"])+len(left["invitations"])+len(left["spend"])+len(left["charges"]) > 0 {
		t.Errorf("left: %d samples, %d goals, %v %v %v %v", n, len(left["goals"]), left["sessions"], left["invitations"], left["spend"], left["charges"])
	}
}

func TestAnInvitationWorksOnce(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	ok(t, s.AddOwner(ctx, "ann"), s.AddOwner(ctx, "bob"))
	replaced, secret, expired := must(s.Invite(ctx, "ann", time.Hour)), must(s.Invite(ctx, "ann", time.Hour)), must(s.Invite(ctx, "bob", -time.Second))
	if owner := must(s.Redeem(ctx, secret)); owner != "ann" {
		t.Errorf("it signed in %q", owner)
	}
	for _, dead := range []string{secret, replaced, expired, ""} {
		_, err := s.Redeem(ctx, dead)
		wantCode(t, err, proto.NotFound)
	}
}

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

func TestADumpLoadsWholeOrNotAtAll(t *testing.T) {
	from, ring, ctx := storetest.Database(t), storetest.Ring(t), t.Context()
	source := storetest.Open(t, from, ring)
	secrets := must(furnish(t, source).Secrets(ctx))
	ok(t, source.Resign(ctx, "one"))
	var dump bytes.Buffer
	ok(t, source.Export(ctx, &dump))

	to := storetest.Database(t)
	target, conn := storetest.Open(t, to, ring), storetest.Connect(t, to)
	ok(t, create(t, target, "cat", "cedar"))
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

	ok(t, target.Import(ctx, strings.NewReader("\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n"))))
	if diff := cmp.Diff(contents(t, storetest.Connect(t, from)), contents(t, conn)); diff != "" {
		t.Error(diff)
	}
	hold := claim(t, target, "two")
	ok(t, hold.ChangeGoal(ctx, avatar.Done, "ids go on where they left off"), hold.Append(ctx, []avatar.Entry{{At: time.Now()}}))
	if must(hold.Secrets(ctx)) != secrets {
		t.Error("the secrets changed")
	}
	if err := target.Import(ctx, strings.NewReader(whole)); err == nil || !strings.Contains(err.Error(), "stop") {
		t.Errorf("a dump was loaded under a live runner: %v", err)
	}
}

func TestADatabaseOfTheFirstFormatIsBroughtUpToDate(t *testing.T) {
	s, conn := watched(t)
	ctx, hold := t.Context(), furnish(t, s)
	want := contents(t, conn)
	must(conn.Exec(ctx, `DROP TABLE charges; DELETE FROM schema_version WHERE version_id > 1`))
	ok(t, s.Check(ctx), s.Prepare(ctx))
	want["charges"] = []string{}
	if diff := cmp.Diff(want, contents(t, conn)); diff != "" {
		t.Error(diff)
	}
	ok(t, hold.Charge(ctx, "second", avatar.Usage{Cost: 1}))
}
