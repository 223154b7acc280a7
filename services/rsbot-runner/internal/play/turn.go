package play

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/engine"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/prompt"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/egress"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/memory"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// These ports are on a sandbox's own loopback. The first two are where rs-sdk expects them.
const (
	gatewayPort = 7780
	webPort     = 8888
	modelPort   = 7781
	egressPort  = 7782
)

const saveEvery = 30 * time.Second

// These are the causes with which the runner ends a turn.
var (
	errTooLong = errors.New("the turn ran too long")
	errStalled = errors.New("the turn hung")
)

// turn is one prompt, answered in a sandbox of its own.
type turn struct {
	prompt.Turn
	agent    *agent
	secrets  store.Secrets
	siblings []string
	space    *workspace.Workspace

	memory *memory.Grant
	began  time.Time
	// abort ends the turn early, for a cause.
	abort context.CancelCauseFunc
	// activity counts the engine's output and its model traffic, which show that it has not hung.
	activity atomic.Int64
	// cost adds up the turn's model requests, and reachedModel is true after the first.
	cost         atomic.Int64
	reachedModel atomic.Bool
	// unanswered counts the model requests that were given up without an answer.
	unanswered atomic.Int32
}

// turnResult is how a turn went.
type turnResult struct {
	engine.Result
	// cause is set if the turn did not end by itself.
	cause        error
	wrapUp       bool
	reachedModel bool
	unanswered   int
	actions      int64
	cost         avatar.Money
}

// run runs the engine in a sandbox until it ends, hangs or runs out of time.
func (t *turn) run(ctx context.Context) turnResult {
	a, game := t.agent, t.agent.character.Load().bridge
	ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, a.Setup.TurnTimeout, errTooLong)
	defer cancel()

	var stderr child.Tail
	output := a.engine.NewReader(a.feed.add)
	proxy := t.modelProxy()
	a.proxy.Store(proxy)
	defer a.proxy.Store(nil)
	spec, err := t.spec(game, proxy)
	if err != nil {
		return turnResult{cause: &sandbox.SetupError{Cause: err.Error()}}
	}
	spec.Stdout, spec.Stderr = io.MultiWriter(output, t), &stderr

	var watching sync.WaitGroup
	actionsBefore := game.Actions()
	watching.Go(func() { t.endIfStalled(ctx, game) })
	watching.Go(func() {
		for pause.For(ctx, saveEvery) == nil {
			// An error is ignored, because the end of the turn saves again.
			_, _ = a.mirror.save(ctx, t.space)
		}
	})
	err = sandbox.Run(ctx, spec)
	end := turnResult{Result: output.Result(err, stderr.String()), wrapUp: t.Purpose == prompt.WrapUp, cause: context.Cause(ctx)}
	switch exit, exited := errors.AsType[*sandbox.ExitError](err); {
	case end.cause != nil:
	case !exited:
		end.cause = err
	case exit.Code == killedCode:
		end.cause = errKilled
	}
	cancel()
	watching.Wait()
	end.actions = game.Actions() - actionsBefore
	end.cost, end.reachedModel, end.unanswered = avatar.Money(t.cost.Load()), t.reachedModel.Load(), int(t.unanswered.Load())
	return end
}

// spec describes the turn's sandbox: the engine's command, the workspace, and the four services that it may reach.
func (t *turn) spec(game *bridge.Bridge, proxy http.Handler) (sandbox.Spec, error) {
	a := t.agent
	programs, err := a.Setup.Programs("bwrap", "bun", "rg", a.engine.Program)
	if err != nil {
		return sandbox.Spec{}, err
	}
	bwrap := programs["bwrap"]
	delete(programs, "bwrap")
	command := a.engine.Command(engine.Turn{
		Provider: a.avatar.Provider, Model: a.avatar.Model, Session: a.state.Session, Prompt: t.Prompt(), Siblings: t.siblings,
		Responses: modelproxy.NeedsResponsesAPI(t.secrets.Credential, a.avatar.Model),
		ModelPort: modelPort, EgressPort: egressPort, GatewayPort: gatewayPort,
	})
	mounts, files := t.space.Layout(workspace.Parts{
		Checkout: a.checkout.Dir, AgentParts: a.checkout.AgentParts(), Instructions: a.instructions, BotEnv: botEnv(t.Name), Library: a.Setup.Library,
	})
	maps.Copy(files, command.Files)
	return sandbox.Spec{
		Bwrap: bwrap, Argv: command.Argv, Env: command.Env, Stdin: command.Stdin, Programs: programs, Mounts: mounts, Files: files,
		Services: map[int]http.Handler{gatewayPort: game.Gateway(), webPort: game.Market(), modelPort: proxy, egressPort: t.egressProxy()},
		Limits:   a.Setup.Limits(), OnUsage: func(used sandbox.Usage) { t.memory.SetUsed(used.MemoryBytes) }, Logger: a.Logger,
	}, nil
}

// botEnv returns the bot.env that rs-sdk's scripts read. It points them at the bridge, and has no real password.
func botEnv(name string) []byte {
	return fmt.Appendf(nil, "BOT_USERNAME=%s\nPASSWORD=%s\nSERVER=localhost:%d\nGATEWAY_URL=ws://localhost:%d\nSHOW_CHAT=true\nTELEMETRY=false\n",
		name, bridge.Placeholder, webPort, gatewayPort)
}

// egressProxy returns the handler through which the sandbox reaches the hosts that the operator allows.
func (t *turn) egressProxy() http.Handler {
	noticed := rate.Sometimes{First: 3}
	return egress.Proxy(t.agent.Setup.Egress, func(host string) {
		t.agent.Report.Refused(report.Egress)
		noticed.Do(func() { t.agent.notice("Refused: %.80q is not on the operator's egress list.", host) })
	})
}

// Write counts the engine's output as activity.
func (t *turn) Write(p []byte) (int, error) {
	t.activity.Add(1)
	return len(p), nil
}

// endIfStalled aborts a turn that has had no output, model traffic or game action for a third of
// its time limit.
func (t *turn) endIfStalled(ctx context.Context, game *bridge.Bridge) {
	const looks = 10
	var last int64
	for quiet := 0; pause.For(ctx, t.agent.Setup.TurnTimeout/3/looks) == nil; {
		if now := t.activity.Load() + game.Actions(); now != last {
			last, quiet = now, 0
		} else if quiet++; quiet == looks {
			t.abort(errStalled)
		}
	}
}
