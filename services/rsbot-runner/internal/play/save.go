package play

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/library"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/prompt"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
)

// saveTurn stores what a turn produced: its session, its goals, its files and its offered scripts. It does so for
// a turn that was cut short too.
func (a *agent) saveTurn(ctx context.Context, t *turn, end turnResult, next decision) error {
	if a.held.Err() != nil {
		return nil
	}
	ctx, cancel := withGrace(ctx, writeTimeout)
	defer cancel()
	a.recordSighting(ctx)
	if end.reachedModel {
		a.state.Directed, a.notes = t.Direction, a.notes[len(t.Notes):]
		a.state.Turns, a.state.HeardUntil = a.state.Turns+1, t.began
	}
	if end.Session != "" {
		a.state.Session = end.Session
	}
	if next.note != "" {
		a.addNote("%s", next.note)
	}
	wrappedUp := t.Purpose == prompt.WrapUp && end.reachedModel && !next.postponed
	a.wrapUpDue = a.wrapUpDue && !wrappedUp

	var err error
	switch {
	case next.trim:
		a.forgetSession()
		err = a.mirror.trim(t.space)
	case next.newSession || (wrappedUp && a.state.Turns > a.Setup.SessionTurns):
		a.forgetSession()
		err = t.space.ResetHome()
	}
	if err != nil {
		return err
	}
	if err := execWithRetry(ctx, func(ctx context.Context) error { return a.claim.SaveAgentState(ctx, a.state) }); err != nil {
		return err
	}
	if end.Fault == nil && end.cause == nil && t.Purpose != prompt.WrapUp {
		if err := a.followGoals(ctx, t, end.Text); err != nil {
			return err
		}
	}
	files, err := a.mirror.save(ctx, t.space)
	if err != nil {
		a.Logger.Warn("cannot copy an avatar's files to the database; the next turn will", "error", err)
	}
	if note := a.skipped.note(a.mirror.skipped, time.Now()); note != "" {
		a.addNote("%s", note)
	}
	a.offerScripts(ctx, files)
	return nil
}

// withGrace returns a context that ends a grace period after its parent does.
func withGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// followGoals applies the GOAL and STATUS lines of the agent's answer.
func (a *agent) followGoals(ctx context.Context, t *turn, answer string) error {
	goal := t.Goal
	for _, step := range prompt.Steps(answer, goal) {
		if err := execWithRetry(ctx, func(ctx context.Context) error { return a.claim.ChangeGoal(ctx, step.Outcome, step.Next) }); err != nil {
			return err
		}
		if goal != "" {
			a.announceGoal(goal, step.Outcome)
			a.wrapUpDue = a.wrapUpDue || step.Outcome != avatar.Replaced
		}
		if goal = step.Next; goal != "" {
			a.announceGoal(goal, avatar.Active)
		}
	}
	return a.writeTask(ctx, t.space, t.Direction, goal)
}

func (a *agent) announceGoal(goal string, outcome avatar.Outcome) {
	a.Report.Goal(a.avatar, goal, outcome)
	heading := string(outcome)
	if outcome == avatar.Active {
		heading = "chosen"
	}
	a.feed.add(avatar.Entry{Kind: avatar.GoalChange, Text: heading + ": " + goal})
}

// offerScripts hands new and changed offers to the operator for review.
func (a *agent) offerScripts(ctx context.Context, files map[string][]byte) {
	dealtWith := map[string][sha256.Size]byte{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name, isOffer := strings.CutPrefix(path, workspace.OfferFolder)
		if !isOffer {
			continue
		}
		if sum := sha256.Sum256(files[path]); sum == a.offered[name] || a.offer(ctx, name, files[path]) {
			dealtWith[name] = sum
		}
	}
	a.offered = dealtWith
}

// offer submits a script for review. It reports true if the script was stored or refused, and false if it should
// be tried again.
func (a *agent) offer(ctx context.Context, name string, content []byte) bool {
	var version int
	summary, err := library.Check(name, content, a.secretValues())
	if err == nil {
		if version, err = a.claim.Offer(ctx, name, summary, string(content)); err != nil && proto.CodeOf(err) != proto.TooLarge {
			return false
		}
	}
	if err != nil {
		a.Report.Refused(report.Library)
		a.addNote("The offered script %.60q was refused: %v.", name, err)
	} else if version > 0 {
		a.notice("Offered %s, version %d, for the operator's review.", name, version)
	}
	return true
}
