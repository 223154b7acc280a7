package play

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/prompt"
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
