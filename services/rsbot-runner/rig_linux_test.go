package rsbotrunner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/model"
	standin "github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// patience is for waits in which an engine may have to start on a busy machine.
const patience = 4 * time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is all that a runner needs: a hub, PostgreSQL, a world, and a model whose answers the test gives.
type rig struct {
	*testing.T
	hub      *hubtest.Hub
	world    *rsworld.World
	store    *store.Store
	settings config.Settings
	mind     model.Puppet
	// admin has a token without an owner.
	admin, ann hubtest.Client
	// database dials the PostgreSQL server.
	database func() (net.Conn, error)
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	bin, checkout, saves := t.TempDir(), t.TempDir(), t.TempDir()
	for _, program := range []string{"bwrap", "bun", "rg", "claude"} {
		must(0, os.Symlink(testenv.Program(t, program), filepath.Join(bin, program)))
	}
	if _, err := sandbox.Check(t.Context(), filepath.Join(bin, "bwrap")); err != nil {
		testenv.Missing(t, "a sandbox: %v", err)
	}
	must(0, standin.Install(checkout))
	database, ring := storetest.Database(t), storetest.Ring(t)
	r := &rig{T: t, hub: hubtest.Start(t), store: storetest.Open(t, database, ring), mind: model.NewPuppet()}
	r.database = func() (net.Conn, error) { return database.ConnConfig.DialFunc(t.Context(), "", "") }
	r.world = must(rsworld.Start(rsworld.Config{Tick: 200 * time.Millisecond, SavesDir: saves}))
	t.Cleanup(r.world.Close)
	provider := must(model.Start(r.mind.Script))
	t.Cleanup(provider.Stop)
	r.settings = config.Settings{
		"PATH": bin, "RSSDK_DIR": checkout, "RSBOT_ADDR": "127.0.0.1:0", "RSBOT_KEY_FILE": string(ring), "PGDATABASE": database.ConnConfig.Database,
		"RSBOT_WORLD_URL": r.world.Web(), "RSBOT_GATEWAY_URL": r.world.Gateway(), "RSBOT_SAVES_DIR": saves, "RSBOT_ANTHROPIC_URL": provider.URL(),
		"RSBOT_TURN_PAUSE": "10ms", "RSBOT_LEASE": "10m", "RSBOT_MAX_STREAMS": "0", "RSBOT_MEMORY_MB": "768",
	}
	must(0, r.store.AddOwner(t.Context(), "ann"))
	r.setCredential(avatar.Anthropic, model.Key)
	return r
}

// pathWith returns a PATH on which a shell script stands in for one of the programs.
func (r *rig) pathWith(program, script string) string {
	bin := r.TempDir()
	must(0, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	return bin + string(filepath.ListSeparator) + r.settings["PATH"]
}

func (r *rig) setCredential(provider avatar.Provider, secret string) {
	must(0, r.store.SetCredential(r.Context(), store.Everyone, "ann", avatar.Credential{Provider: provider, Secret: secret}))
}

// running is a runner.
type running struct {
	servicetest.Running
	// cutOff ends its connections to the database, and refuses new ones.
	cutOff func()
}

// start starts a runner with a data folder of its own, unless the settings name one.
func (r *rig) start(more config.Settings) running {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	connected, cutOff := context.WithCancel(context.Background())
	context.AfterFunc(connected, func() { listener.Close() })
	r.Cleanup(cutOff)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.carry(connected, client)
		}
	}()
	settings := maps.Clone(r.settings)
	settings["WAYGATE_DATA"] = r.TempDir()
	settings["DATABASE_URL"] = fmt.Sprintf("postgres://waygate@%s/%s?sslmode=disable", listener.Addr(), settings["PGDATABASE"])
	maps.Copy(settings, more)
	started := servicetest.Start(r, r.hub, service.Definition{Name: "rsbot-runner", Run: Run}, bus.Identity{}, settings)
	r.admin = r.hub.Client(wire.Address{Game: "rsbot", Instance: wire.DefaultInstance, Service: "rsbot-runner"})
	r.ann = r.admin.For("ann")
	return running{started, cutOff}
}

func (r *rig) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := r.database()
	if err != nil {
		return
	}
	defer server.Close()
	done := make(chan struct{}, 2)
	for _, way := range [][2]net.Conn{{client, server}, {server, client}} {
		go func() {
			_, _ = io.Copy(way[0], way[1])
			done <- struct{}{}
		}()
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// call calls a tool as ann, once a runner has reached the database.
func (r *rig) call(tool, arguments string) (result json.RawMessage) {
	r.Helper()
	testenv.Eventually(r, tool+" is answered", func() bool {
		reply, err := r.ann.Call(r.Context(), tool, arguments)
		if code := proto.CodeOf(err); err != nil && code != proto.Unavailable && code != proto.DeadlineExceeded {
			r.Fatalf("%s: %v", tool, err)
		}
		result = reply.Result
		return err == nil
	})
	return result
}

const alder = `{"avatar":"alder"}`

// play creates alder, and starts it.
func (r *rig) play() {
	r.Helper()
	r.call("create_avatar", `{"avatar":"Alder","engine":"claude-code","direction":"Gather wood."}`)
	r.call("start_avatar", alder)
}

// await waits until a tool's result has some text.
func (r *rig) await(tool, arguments, want string) string {
	r.Helper()
	for giveUp := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		result := string(r.call(tool, arguments))
		if strings.Contains(result, want) {
			return result
		}
		if time.Now().After(giveUp) {
			r.Fatalf("%s never showed %q: %s", tool, want, result)
		}
	}
}

// next returns the agent's next request to the model.
func (r *rig) next() model.Ask {
	r.Helper()
	a, ok := r.mind.Next(patience)
	if !ok {
		r.Fatalf("the agent asked the model nothing:\n%s\n%s", r.call("avatar_status", alder), r.call("avatar_log", alder))
	}
	return a
}

// prompted returns the next request, whose prompt must have each text.
func (r *rig) prompted(texts ...string) model.Ask {
	r.Helper()
	a := r.next()
	r.has(a.Prompt(), texts...)
	return a
}

func (r *rig) has(text string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if lacking, negated := strings.CutPrefix(want, "!"); strings.Contains(text, lacking) == negated {
			r.Fatalf("want %q in:\n%s", want, text)
		}
	}
}

// use answers with a tool call, and returns the request that has its result.
func (r *rig) use(a model.Ask, tool string, input map[string]string) model.Ask {
	r.Helper()
	a.Use(tool, input)
	return r.next()
}

func (r *rig) execute(a model.Ask, code string) model.Ask {
	r.Helper()
	return r.use(a, "execute_code", map[string]string{"bot_name": "alder", "code": code})
}

func (r *rig) shell(a model.Ask, command string) model.Ask {
	r.Helper()
	return r.use(a, "bash", map[string]string{"command": command})
}
