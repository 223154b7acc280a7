package store_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const apiKey, refreshToken = "sk-ant-made-up-for-ann", "made-up-refresh-token"

var ann, bob = store.Of("ann"), store.Of("bob")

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
	storetest.OK(t, s.AddOwner(t.Context(), owner))
	return s.CreateAvatar(t.Context(), store.Of(owner), avatar.Avatar{Name: name, Owner: owner, Engine: avatar.OpenCode, Provider: avatar.Anthropic, Model: "m"}, 3)
}

func mustClaim(t *testing.T, s *store.Store, runner string) store.Claim {
	t.Helper()
	must(s.RenewLease(t.Context(), runner, time.Hour))
	claim, claimed, err := s.Claim(t.Context(), runner, nil)
	if !claimed {
		t.Fatalf("%s took nothing: %v", runner, err)
	}
	return claim
}

var skills = []avatar.Skill{{Name: "Woodcutting", Level: 11, XP: 1250}}

// furnish gives ann's avatar alder a row in every table.
func furnish(t *testing.T, s *store.Store) store.Claim {
	t.Helper()
	ctx := t.Context()
	storetest.OK(t, create(t, s, "ann", "alder"), s.AddOwner(ctx, "bob"), s.Enable(ctx, ann, "alder", true), s.Direct(ctx, ann, "alder", "chop\ttrees\n\\."),
		s.SetCredential(ctx, ann, "ann", avatar.Credential{Provider: avatar.Anthropic, Secret: apiKey}))
	claim := mustClaim(t, s, "one")
	storetest.OK(t, claim.ChangeGoal(ctx, avatar.Done, "Reach level 15"),
		claim.Append(ctx, []avatar.Entry{{At: time.Now(), Kind: avatar.AgentText, Text: "hello"}}),
		claim.SaveSighting(ctx, avatar.Sighting{At: time.Now(), X: 3222, Skills: skills}),
		claim.SaveFiles(ctx, 1, map[string][]byte{"TASK.md": []byte("# Task"), "empty": nil}),
		claim.Charge(ctx, "first", avatar.Usage{Input: 10, Cost: 30}),
		claim.SaveAgentState(ctx, store.AgentState{Session: "ses_1", Turns: 2}),
		s.SaveSession(ctx, secret.Digest("cookie"), store.Session{Owner: "ann"}, time.Now().Add(time.Hour)))
	must(claim.Offer(ctx, "chop.ts", "Chops.", "await bot.chopTree()"))
	must(s.SetScore(ctx, store.SavesFolder{Name: "one"}, store.Score{Avatar: "alder", Skills: skills, Saved: time.Now()}))
	must(s.Invite(ctx, "ann", time.Hour))
	storetest.OK(t, s.Audited(ctx, "local", "avatars invite", "{}", func() error { return nil }))
	return claim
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

// watched returns a store, and a connection of the test's own to its database.
func watched(t *testing.T) (*store.Store, *pgx.Conn) {
	cfg := storetest.Database(t)
	return storetest.Open(t, cfg, storetest.Ring(t)), storetest.Connect(t, cfg)
}
