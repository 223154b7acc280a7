package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/metrics"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// maxApologyAge is the age up to which a player is told that a restart interrupted their question.
const maxApologyAge = time.Hour

// job is a question on its way through a queue.
type job struct {
	store.Question
	// age is how old the question was when it was received.
	age      time.Duration
	received time.Time
	// approved is set if the job goes on with a question, after an admin has approved one of its calls.
	approved *approvedCall
}

func newJob(q store.Question, hubNow time.Time) job {
	return job{Question: q, age: hubNow.Sub(q.AskedAt), received: time.Now()}
}

// handle claims a question, answers or drops it, and records it as finished.
func (a *Agent) handle(ctx context.Context, j job) {
	reachable := a.awaitServer(ctx, j)
	claim, err := a.claim(ctx, j)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		a.recordError(fmt.Errorf("cannot start on a question: %w", err))
		return
	case claim == store.Finished:
		return
	case claim == store.Interrupted:
		if j.age < maxApologyAge && reachable {
			a.tell(ctx, j.Question, interruptedLine)
		}
		a.Metrics.Question(metrics.Interrupted)
	case j.age > maxAge || !reachable:
		a.expire(j)
	default:
		if !a.answer(ctx, j) {
			return // The question stays open, and the next run tells the player.
		}
	}
	// The first attempt is not cancelled by a shutdown, because the next run would otherwise
	// apologise for a question that was answered.
	_ = retries.Do(ctx, func() error { return a.Store.Finish(context.WithoutCancel(ctx), j.Question) })
}

// awaitServer waits up to maxAge for mc-rcon, which may still be starting, and reports whether it
// is online. Without it, tokens would be spent on an answer that nobody sees.
func (a *Agent) awaitServer(ctx context.Context, j job) (online bool) {
	const pollInterval = 50 * time.Millisecond
	for !a.Tools.Server().Online() {
		if time.Since(j.received) >= maxAge || pause.For(ctx, pollInterval) != nil {
			return false
		}
	}
	return true
}

// claim records on the hub that work on a question starts, so that it never starts twice.
func (a *Agent) claim(ctx context.Context, j job) (claim store.Claim, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxAge)
	defer cancel()
	attempt := wire.NewID()
	err = retries.Do(ctx, func() (err error) {
		claim, err = a.Store.Claim(ctx, j.Question, attempt)
		return err
	})
	return claim, err
}

// expire drops a question that is too old to answer.
func (a *Agent) expire(j job) {
	a.Logger.Info("dropped an old question", "player", j.Player.String(), "age", (j.age + time.Since(j.received)).Round(time.Second))
	a.Metrics.Question(metrics.Expired)
}

// answer asks the model and shows its answer. It reports false if it was stopped before the player heard anything.
func (a *Agent) answer(ctx context.Context, j job) bool {
	stopThinking := a.showThinking(ctx, j.Question)
	result := a.converse(ctx, j.Question, j.approved)
	stopThinking()
	if ctx.Err() != nil {
		return false
	}
	if result.problem != nil {
		a.recordError(result.problem)
	}
	if err := a.reply(ctx, j.Question, result); err != nil {
		if ctx.Err() != nil {
			return false
		}
		a.recordError(fmt.Errorf("cannot show an answer in chat: %w", err))
		result.outcome = metrics.Failed
	}
	if result.notice != "" {
		a.tell(ctx, j.Question, result.notice)
	}
	took := time.Since(j.received)
	if result.outcome == metrics.Answered {
		a.Metrics.Duration.Observe(took.Seconds())
	}
	a.Logger.Info("dealt with a question", "player", j.Player.String(), "outcome", result.outcome, "took", took.Round(time.Millisecond))
	a.Metrics.Question(result.outcome)
	return true
}

// callerOf returns the asker, in the role that the settings give them. Anybody can use a name that
// is not verified, so such a name never counts as an operator's.
func (a *Agent) callerOf(q store.Question) proto.Principal {
	caller := q.Player.Caller(a.Setup.PlayerRole)
	if q.Operator && q.Player.Verified {
		caller.Role, caller.Player.Operator = a.Setup.OpRole, true
	}
	return caller
}
