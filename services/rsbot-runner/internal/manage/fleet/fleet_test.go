package fleet_test

import (
	"context"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestEveryChangeIsMadeKnown(t *testing.T) {
	var told []string
	f, ctx, ann := fleet.Fleet{Store: storetest.New(t), AvatarsPerOwner: 1}, t.Context(), store.Of("ann")
	f.OnChange = func(owner string) { told = append(told, owner) }
	storetest.OK(t, f.Store.AddOwner(ctx, "ann"), f.SetCredential(ctx, ann, "ann", avatar.Credential{Provider: avatar.Anthropic, Secret: "sk-ant-api-made-up"}))
	_, created := f.Create(ctx, ann, fleet.NewAvatar{Name: "Alder", Owner: "ann"})
	_, directed := f.Direct(ctx, ann, "alder", "Fish.")
	_, started := f.Start(ctx, store.Everyone, "alder")
	storetest.OK(t, created, directed, started, f.Delete(ctx, ann, "alder"))
	if !slices.Equal(told, slices.Repeat([]string{"ann"}, 5)) { // deleting stops it first
		t.Errorf("told %v", told)
	}
}

func TestTheDefaultEngineIsOneThatIsInstalled(t *testing.T) {
	f, ctx, ann := fleet.Fleet{Store: storetest.New(t), AvatarsPerOwner: 5}, t.Context(), store.Of("ann")
	storetest.OK(t, f.Store.AddOwner(ctx, "ann"), f.SetCredential(ctx, ann, "ann", avatar.Credential{Provider: avatar.Anthropic, Secret: "sk-ant-api-made-up"}))
	for installed, want := range map[string]avatar.Engine{"claude": avatar.ClaudeCode, "opencode": avatar.OpenCode, "neither": avatar.OpenCode} {
		f.FindProgram = func(name string) (string, error) {
			if name != installed {
				return "", exec.ErrNotFound
			}
			return name, nil
		}
		if a, err := f.Create(ctx, ann, fleet.NewAvatar{Name: installed, Owner: "ann"}); err != nil || a.Engine != want {
			t.Errorf("with %s installed, the engine is %q (%v)", installed, a.Engine, err)
		}
	}
}

func TestARunningAvatarKeepsItsModelIfTheNewOneHasNoCredential(t *testing.T) {
	f, ctx := fleet.Fleet{Store: storetest.New(t)}, t.Context()
	storetest.OK(t, storetest.Claimed(t, f.Store, "alder").Release(ctx))
	err := f.SetModel(ctx, store.Everyone, "alder", fleet.Model{Provider: avatar.OpenAI, Name: "small"})
	if a, _ := f.Store.Avatar(ctx, store.Everyone, "alder"); proto.CodeOf(err) != proto.NotConfigured || a.Model == "small" || !a.Enabled {
		t.Errorf("got %v, and the avatar is %+v", err, a)
	}
}

func TestAChangeThatWasMadeIsNeverReportedAsUndone(t *testing.T) {
	cfg, ctx := storetest.Database(t), t.Context()
	f := fleet.Fleet{Store: storetest.Open(t, cfg, storetest.Ring(t))}
	storetest.Claimed(t, f.Store, "alder")
	// An avatar is changed without its owner's row, and read with it.
	_, err := storetest.Connect(t, cfg).Exec(ctx, `
		CREATE FUNCTION fail() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE out_of_memory; END $$;
		ALTER TABLE owners RENAME TO people; CREATE VIEW owners AS SELECT * FROM people WHERE fail()`)
	storetest.OK(t, err)
	_, directed := f.Direct(ctx, store.Everyone, "alder", "Fish.")
	_, stopped := f.Stop(ctx, store.Everyone, "alder")
	if proto.CodeOf(directed) != proto.OutcomeUnknown || proto.CodeOf(stopped) != proto.OutcomeUnknown {
		t.Errorf("got %v, and %v", directed, stopped)
	}
}

func TestATokenRequestWithNoAnswerMayHaveWorked(t *testing.T) {
	hub := hubtest.Start(t)
	f := fleet.Fleet{Store: storetest.New(t), Relay: relay.Relay{Conn: hub.Connect(bus.Identity{Service: "rsbot-runner"})}}
	storetest.OK(t, f.Store.AddOwner(t.Context(), "ann"))
	if err := f.RevokeToken(t.Context(), store.Everyone, "ann", "phone"); proto.CodeOf(err) != proto.Unavailable {
		t.Errorf("with no front: %v", err)
	}
	front := hub.Connect(bus.Identity{Service: wire.FrontService})
	// unanswered returns a context that ends once the front has heard a request.
	unanswered := func(subject string) context.Context {
		ctx, giveUp := context.WithCancel(t.Context())
		_, err := front.Subscribe(subject, func(*nats.Msg) { giveUp() })
		storetest.OK(t, err, front.FlushTimeout(time.Minute))
		return ctx
	}
	if err := f.RevokeToken(unanswered(string(admin.RevokeOwnerToken)), store.Everyone, "ann", "phone"); proto.CodeOf(err) != proto.OutcomeUnknown {
		t.Errorf("revoking at a silent front: %v", err)
	}
	if _, err := f.CreateToken(unanswered(string(admin.CreateOwnerToken)), store.Everyone, "ann", ""); proto.CodeOf(err) != proto.OutcomeUnknown {
		t.Errorf("creating one without a name at a silent front: %v", err)
	}
	if _, err := f.Tokens(unanswered(string(admin.ListOwnerTokens)), store.Everyone, "ann"); proto.CodeOf(err) != proto.Unavailable {
		t.Errorf("listing at a silent front: %v", err)
	}
}
