package play

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/engine"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/prompt"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	pastGoalsShown = 20
	maxNotes       = 10
)

// errNoEngine means that the avatar's engine is not installed on this runner. Owners are shown it,
// unlike the runner's other faults, because they can choose the other engine.
var errNoEngine = errors.New("its engine is not installed here: choose the other one, or ask the operator to install it")

// agent is the state of an avatar's loop of turns. One goroutine owns it.
type agent struct {
	*Player
	engine       *engine.Engine
	checkout     *rssdk.Checkout
	instructions []byte
	mirror       *mirror
	state        store.AgentState
	pacer        pacer

	// lastPeak is the most bytes of memory that the last turn used.
	lastPeak int64
	// wrapUpDue is true from the end of a goal until its lessons are written down.
	wrapUpDue bool
	// notes are what Waygate has to tell the agent in its next prompt.
	notes   []string
	skipped skippedNotice
	// offered is the hash of each offered script that has been stored or refused, by name.
	offered map[string][sha256.Size]byte
}

// newAgent prepares the engine, the instructions and the workspace. It reads rs-sdk afresh, so that an update
// reaches an avatar at its next start.
func (p *Player) newAgent(ctx context.Context) (a *agent, err error) {
	a = &agent{Player: p, engine: engine.For(p.avatar.Engine), pacer: pacer{pause: p.Setup.TurnPause}}
	if a.engine == nil {
		return nil, fmt.Errorf("this runner does not know the engine %q: upgrade it", p.avatar.Engine)
	}
	if _, err := p.Setup.Program(a.engine.Program); err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoEngine, err)
	}
	if a.checkout, err = rssdk.Open(p.Setup.Checkout); err != nil {
		return nil, err
	}
	stock, err := a.checkout.Instructions()
	if err != nil {
		return nil, err
	}
	a.instructions = prompt.Instructions(stock, p.avatar.Name)
	if a.state, err = queryWithRetry(ctx, p.claim.AgentState); err != nil {
		return nil, err
	}
	if a.mirror, err = openMirror(ctx, p.claim, p.Setup.Workspaces, a.state); err != nil {
		return nil, err
	}
	if a.mirror.restored {
		// The engine's session files are not restored with the workspace, so the session cannot be
		// resumed.
		a.forgetSession()
	}
	return a, nil
}

func (a *agent) forgetSession() {
	a.state.Session, a.state.Turns = "", 0
}

// run takes turns until ctx ends, or something goes wrong outside one.
func (a *agent) run(ctx context.Context) error {
	for {
		if err := a.awaitTurn(ctx); err != nil {
			return err
		}
		if err := a.takeTurn(ctx); err != nil {
			return err
		}
	}
}

// takeTurn runs one turn, saves its results, and waits out the delay that follows it.
func (a *agent) takeTurn(ctx context.Context) error {
	running, evict := context.WithCancelCause(ctx)
	defer evict(nil)
	grant, err := a.awaitMemory(ctx, evict)
	if err != nil {
		return err
	}
	t, err := a.prepare(ctx)
	if err != nil {
		grant.Release()
		return err
	}
	t.memory = grant
	t.began = time.Now()
	heard, dropped := a.inbox.Take()
	t.Chat = chat.Block(heard, dropped)
	a.setStatus(avatar.Status{State: avatar.Playing})
	a.feed.add(avatar.Entry{Kind: avatar.TurnStarted, Text: describe(t.Turn)})

	end := t.run(running)
	a.lastPeak = grant.Release()
	if !end.reachedModel {
		a.inbox.PutBack(heard, dropped)
	}
	next := a.pacer.decide(end, time.Now())
	a.Report.Turn(a.avatar, next.outcome, time.Since(t.began), end.ToolCalls, end.cost)
	if err := a.saveTurn(ctx, t, end, next); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if next.failure != nil {
		return failedError{next.failure, next.remedy}
	}
	if next.outcome == runnerFault || next.outcome == overLimit {
		a.Logger.Warn("an avatar's turn was cut short", "error", end.cause)
	}
	if end.Fault != nil && end.Fault.Internal && end.cause == nil {
		a.Logger.Info("an avatar's engine ended early", "output", end.Fault.Message)
	}
	return a.waitOut(ctx, t, next.delay)
}

// prepare decides what the turn is for, and brings TASK.md up to date.
func (a *agent) prepare(ctx context.Context) (t *turn, err error) {
	t = &turn{agent: a}
	now, err := queryWithRetry(ctx, a.claim.Avatar)
	if err != nil {
		return nil, err
	}
	if t.secrets, err = a.openSecrets(ctx); err != nil {
		return nil, err
	}
	if t.siblings, err = queryWithRetry(ctx, a.siblings); err != nil {
		return nil, err
	}
	if t.space, err = a.mirror.open(); err != nil {
		return nil, err
	}
	t.Turn = prompt.Turn{
		Purpose: prompt.Continue, Name: now.Name, Goal: now.Goal, NewSession: a.state.Session == "",
		Direction: now.Direction, Redirected: now.Direction != a.state.Directed, Notes: a.notes,
	}
	switch {
	case (a.wrapUpDue || a.state.Turns >= a.Setup.SessionTurns) && !t.Redirected && !t.NewSession:
		t.Purpose = prompt.WrapUp
	case now.Goal == "":
		t.Purpose = prompt.Choose
	}
	return t, a.writeTask(ctx, t.space, now.Direction, now.Goal)
}

// describe returns the feed's line for the start of a turn.
func describe(t prompt.Turn) string {
	if t.Redirected {
		return fmt.Sprintf("%s, with the new direction: %s", t.Purpose, cmp.Or(t.Direction, "(none)"))
	}
	return string(t.Purpose)
}

// siblings returns the names of the owner's other avatars.
func (a *agent) siblings(ctx context.Context) (names []string, err error) {
	avatars, err := a.Store.Avatars(ctx, store.Of(a.avatar.Owner))
	for _, other := range avatars {
		if other.Name != a.avatar.Name {
			names = append(names, other.Name)
		}
	}
	return names, err
}

// writeTask brings TASK.md up to date. A file that cannot be written is reported to the agent, and is no error.
func (a *agent) writeTask(ctx context.Context, space *workspace.Workspace, direction, goal string) error {
	goals, err := queryWithRetry(ctx, func(ctx context.Context) ([]avatar.Goal, error) {
		return a.Store.Goals(ctx, store.Of(a.avatar.Owner), a.avatar.Name, pastGoalsShown)
	})
	if err != nil {
		return err
	}
	// A failure does not stop the turn. The prompt also holds the direction and the goal, so the
	// agent can play on and repair the file.
	if err := space.SetTask(direction, goal, goals); err != nil {
		a.Logger.Warn("cannot update an avatar's "+workspace.TaskFile, "error", err)
		a.addNote("Waygate could not update %s: %s", workspace.TaskFile, avatar.HidePaths(err.Error()))
	}
	return nil
}

// addNote puts a note in the feed and in the next prompt.
func (a *agent) addNote(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(a.notes, note) && len(a.notes) < maxNotes {
		a.notes = append(a.notes, note)
		a.notice("%s", note)
	}
}
