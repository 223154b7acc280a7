package engine

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/model"
	standin "github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
)

const instructions = "Mind the ducks."

// rig is an avatar called alder, with a real engine in a real sandbox.
type rig struct {
	t        *testing.T
	engine   *Engine
	programs map[string]string
	turn     Turn
	checkout string
	space    *workspace.Workspace
	world    *rsworld.World
	model    *model.Server
	proxy    modelproxy.Config
	broke    atomic.Bool

	mu       sync.Mutex
	cost     avatar.Money
	refusals []avatar.Fault
	// outbound holds the hosts asked of the egress port.
	outbound []string
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newRig(t *testing.T, name avatar.Engine, provider avatar.Provider, script model.Script) *rig {
	r := &rig{t: t, engine: For(name), programs: map[string]string{}, checkout: t.TempDir()}
	for _, program := range []string{r.engine.Program, "bun", "rg"} {
		r.programs[program] = testenv.Program(t, program)
	}
	if _, err := sandbox.Check(t.Context(), testenv.Program(t, "bwrap")); err != nil {
		testenv.Missing(t, "%v", err)
	}
	must(0, standin.Install(r.checkout))(t)
	r.space = must(workspace.Open(t.TempDir(), "alder"))(t)
	must(0, r.space.SetTask("Fish.", "", nil))(t)
	r.world = must(rsworld.Start(rsworld.Config{Tick: 100 * time.Millisecond}))(t)
	t.Cleanup(r.world.Close)
	must(r.world.Attach(t.Context(), "alder", "madeup"))(t)
	r.model = must(model.Start(script))(t)
	t.Cleanup(r.model.Stop)

	r.turn = Turn{
		Provider: provider, Model: DefaultModel(provider), Siblings: []string{"birch"},
		ModelPort: 7001, EgressPort: 7002, GatewayPort: 7780,
	}
	credential := avatar.Credential{Provider: provider, Secret: model.Key}
	switch provider {
	case avatar.ClaudePlan:
		credential.Secret = model.PlanToken
	case avatar.OpenAI:
		// To later GPT models opencode offers apply_patch in place of edit and write.
		credential.Secret, credential.BaseURL, r.turn.Model = model.OpenAIKey, r.model.URL()+"/v1", "gpt-4-stand-in/a:b"
	}
	r.proxy = modelproxy.Config{
		Credential: credential, AnthropicURL: r.model.URL(),
		Admit: func(context.Context) error {
			if r.broke.Load() {
				return errors.New("today's budget is spent")
			}
			return nil
		},
		Record:     func(_ context.Context, usage avatar.Usage) { r.locked(func() { r.cost += usage.Cost }) },
		OnActivity: func() {},
		OnRefusal:  func(refusal avatar.Fault) { r.locked(func() { r.refusals = append(r.refusals, refusal) }) },
	}
	return r
}

func (r *rig) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// play runs one turn, in the session of the one before.
func (r *rig) play(prompt string) (Result, []avatar.Entry) {
	t := r.t
	t.Helper()
	r.turn.Prompt, r.proxy.Model = prompt, r.turn.Model
	command := r.engine.Command(r.turn)
	checkout := rssdk.Checkout{Dir: r.checkout}
	mounts, files := r.space.Layout(workspace.Parts{
		Checkout: checkout.Dir, AgentParts: checkout.AgentParts(), Instructions: []byte(instructions),
		BotEnv: []byte("BOT_USERNAME=alder\nPASSWORD=madeup\nSERVER=localhost:8888\n"),
	})
	maps.Copy(files, command.Files)

	var entries []avatar.Entry
	var stderr bytes.Buffer
	reader := r.engine.NewReader(func(entry avatar.Entry) { entries = append(entries, entry) })
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	err := sandbox.Run(ctx, sandbox.Spec{
		Argv: command.Argv, Env: command.Env, Stdin: command.Stdin, Stdout: reader, Stderr: &stderr,
		Programs: r.programs, Mounts: mounts, Files: files,
		Services: map[int]http.Handler{
			r.turn.ModelPort:   modelproxy.New(r.proxy),
			r.turn.GatewayPort: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.world.Gateway()}),
			r.turn.EgressPort: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				r.locked(func() { r.outbound = append(r.outbound, request.Host) })
				w.WriteHeader(http.StatusForbidden)
			}),
		},
	})
	result := reader.Result(err, stderr.String())
	r.turn.Session = result.Session
	t.Logf("%q ended with %+v; stderr: %s", prompt, result.Fault, &stderr)
	for _, entry := range entries {
		t.Logf("  %s %s: %.300q", entry.Kind, entry.Subject, entry.Text)
	}
	r.locked(func() {
		if rejected := r.model.Rejected(); len(rejected)+len(r.outbound) > 0 {
			t.Errorf("malformed requests: %q; downloads: %q", rejected, r.outbound)
		}
	})
	return result, entries
}

// finish runs a turn that must end with these words.
func (r *rig) finish(prompt, words string) []avatar.Entry {
	r.t.Helper()
	result, entries := r.play(prompt)
	if result.Fault != nil || result.Session == "" || result.Text != words {
		r.t.Fatalf("got %+v with fault %+v, want %q", result, result.Fault, words)
	}
	return entries
}

// fail runs a turn that must end with this kind of fault.
func (r *rig) fail(kind avatar.FaultKind) *avatar.Fault {
	r.t.Helper()
	result, _ := r.play("Go on.")
	if kindOf(result) != kind {
		r.t.Fatalf("got %+v, want %s", result.Fault, kind)
	}
	return result.Fault
}

// wantsSummary recognises either engine's request to compact a session.
func wantsSummary(request model.Request) bool {
	return len(request.Tools) == 0 || strings.Contains(request.Text(), "create a detailed summary of")
}
