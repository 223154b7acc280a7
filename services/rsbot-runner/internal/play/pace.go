package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
)

const (
	longestBackoff = 30 * time.Minute
	// longestLimit is the longest wait for a provider's limit to end. It is a day more than a
	// Claude plan's weekly limit.
	longestLimit = 8 * 24 * time.Hour
	// freeIdleTurns is how many turns in a row may take no game action before the agent is slowed
	// down. It leaves time to read and plan.
	freeIdleTurns = 2
	// crashesPerSession is how many crashes in a row start a new session, in case the engine's
	// stored state is their cause.
	crashesPerSession = 5
)

// These outcomes may have their cause on the runner's machine, so they are logged.
const (
	overLimit   = "over_limit"
	runnerFault = "runner_fault"
)

// interrupted is the outcome of a turn that was ended by its owner, its budget or the runner's shutdown.
const interrupted = "interrupted"

// pacer decides what follows each turn: how long to wait, and whether to stop or to start a new session. It does
// no I/O.
type pacer struct {
	// pause is the delay after a good turn.
	pause time.Duration
	// idle, crashes and rejections count consecutive turns that took no game action, that failed,
	// and in which the provider accepted no request.
	idle, crashes, rejections int
	// modelAnswered is true once the provider has shown that it knows the model.
	modelAnswered bool
	// unansweredUntil moves on by unansweredEvery for each unanswered request, as in a leaky bucket.
	unansweredUntil time.Time
}

// decision is what the pacer decided after a turn.
type decision struct {
	// outcome is one word, for events and metrics.
	outcome string
	delay   delay
	// failure, if set, stops the avatar. remedy is what would cure it.
	failure error
	remedy  avatar.Remedy
	// postponed is true of a turn that was ended through no fault of its own, and so has its work still to do.
	postponed bool
	// note is added to the agent's next prompt.
	note             string
	newSession, trim bool
}

// delay is a wait between turns. Only one that has a reason is shown in the avatar's status.
type delay struct {
	until  time.Time
	reason string
	// forProvider is true of a wait for the provider's limit to end, which only a new credential cuts short. A new
	// direction also ends any other wait.
	forProvider bool
}

// decide returns what follows a turn.
func (p *pacer) decide(end turnResult, now time.Time) decision {
	v := p.afterTurn(end, now)
	if end.unanswered == 0 || v.outcome == interrupted {
		return v
	}
	p.unansweredUntil = now.Add(max(0, p.unansweredUntil.Sub(now)) + time.Duration(end.unanswered)*unansweredEvery)
	if earliest := p.unansweredUntil.Add(-maxUnanswered * unansweredEvery); earliest.After(v.delay.until) {
		v.delay = delay{until: earliest, reason: errUnanswered.Error(), forProvider: true}
	}
	return v
}

// afterTurn decides by the way in which a turn ended.
func (p *pacer) afterTurn(end turnResult, now time.Time) decision {
	p.modelAnswered = p.modelAnswered || end.reachedModel
	if end.reachedModel {
		p.rejections = 0
	}
	refusal, refused := errors.AsType[*refusedError](end.cause)
	limit, limited := errors.AsType[*sandbox.LimitError](end.cause)
	switch {
	case refused:
		return p.afterFault(refusal.Fault, now)
	case errors.Is(end.cause, errOverBudget), errors.Is(end.cause, errNewCredential), errors.Is(end.cause, context.Canceled):
		return decision{outcome: interrupted, postponed: true}
	case errors.Is(end.cause, errTooLong) && end.actions > 0:
		v := p.afterFinish(end, now)
		v.outcome, v.note = "too_long", "Your last turn was ended because it ran too long. Keep runs short, and end the turn."
		return v
	case errors.Is(end.cause, errTooLong), errors.Is(end.cause, errStalled):
		v := p.afterCrash("hung", "its last turn hung", now)
		v.note = "Your last turn was ended because it hung."
		return v
	case errors.Is(end.cause, errUnanswered):
		return decision{outcome: "hung", postponed: true, delay: p.untilReset(errUnanswered.Error(), now, now)}
	case errors.Is(end.cause, errEvicted), errors.Is(end.cause, errKilled):
		v := p.afterCrash(overLimit, end.cause.Error(), now)
		v.postponed, v.note = true, "Your last turn was ended because the machine ran short of memory. Run fewer scripts at once."
		return v
	case limited:
		v := p.afterCrash(overLimit, "its last turn was ended, because "+limit.Advice(), now)
		v.note = "Your last turn was ended: " + limit.Advice() + "."
		if limit.Resource == sandbox.Disk {
			v.trim, v.note = true, v.note+" Large files were deleted; your notes and scripts were kept."
		}
		return v
	case end.cause != nil:
		p.crashes++
		return decision{outcome: runnerFault, postponed: true, delay: delay{until: now.Add(p.backoff(p.crashes)), reason: runnerFaultReason}}
	case end.Fault != nil:
		return p.afterFault(*end.Fault, now)
	}
	return p.afterFinish(end, now)
}

// afterFinish handles a turn that ran to its end. An agent that keeps doing nothing in the game is slowed down.
func (p *pacer) afterFinish(end turnResult, now time.Time) decision {
	p.crashes = 0
	v := decision{outcome: "idle", delay: delay{until: now.Add(p.pause)}}
	switch {
	case end.actions > 0:
		p.idle, v.outcome = 0, report.Played
	case end.wrapUp:
		v.outcome = "wrapped_up"
	case end.ToolCalls == 0:
		p.idle = max(p.idle, freeIdleTurns) + 1
	default:
		p.idle++
	}
	if v.outcome == "idle" && p.idle > freeIdleTurns {
		v.delay = delay{until: now.Add(p.backoff(p.idle - freeIdleTurns)), reason: "its last turn did nothing in the game"}
	}
	return v
}

// afterFault handles a failure that the engine or the provider reported.
func (p *pacer) afterFault(fault avatar.Fault, now time.Time) decision {
	v := decision{outcome: string(fault.Kind)}
	if fault.Message = avatar.HidePaths(fault.Message); fault.Internal {
		fault.Message = "it ended without finishing its turn"
	}
	switch fault.Kind {
	case avatar.BadKey:
		v.remedy = avatar.FixCredential
		v.failure = fmt.Errorf("the provider refused the credential: replace it, and start the avatar again (%s)", fault.Message)
	case avatar.NoCredit:
		v.remedy = avatar.FixCredential
		v.failure = fmt.Errorf("the provider's account has no credit, or has reached its spending limit: add some or raise the limit, and start the avatar again (%s)", fault.Message)
	case avatar.UnknownModel:
		// If the model has answered before, retry a few times, because a server that is restarting
		// can also answer 404.
		if p.modelAnswered && p.crashes < crashesPerSession-1 {
			return p.afterCrash(v.outcome, "the provider does not find the model just now: "+fault.Message, now)
		}
		v.remedy = avatar.FixModel
		v.failure = fmt.Errorf("the provider does not know the model: choose another, and start the avatar again (%s)", fault.Message)
	case avatar.Rejected, avatar.LostSession:
		// The avatar fails only once a new session has been rejected too, since the old one may be the cause.
		switch p.rejections++; {
		case p.rejections > crashesPerSession:
			v.remedy = avatar.FixModel
			v.failure = fmt.Errorf("the provider rejects every request: check the model and the key, and start the avatar again (%s)", fault.Message)
		case fault.Kind == avatar.Rejected:
			v = p.afterCrash(v.outcome, "the provider rejected its request: "+fault.Message, now)
		default:
			v = p.afterCrash(v.outcome, "its session cannot go on: "+fault.Message, now)
			v.newSession = true
		}
	case avatar.PlanLimit:
		v.postponed = true
		v.delay = p.untilReset("plan limit", cmp.Or(fault.Until, now.Add(longestBackoff)), now)
	case avatar.RateLimited:
		v.delay = p.untilReset("rate limit", fault.Until, now)
	default:
		v = p.afterCrash(v.outcome, "the engine failed: "+fault.Message, now)
	}
	return v
}

// untilReset returns the wait for a provider's limit to end. It does not trust a reset time that is in the past or
// far in the future.
func (p *pacer) untilReset(reason string, reset, now time.Time) delay {
	p.crashes++
	wait := min(max(reset.Sub(now), p.backoff(p.crashes)), longestLimit)
	return delay{until: now.Add(wait), reason: reason, forProvider: true}
}

// afterCrash backs off, and starts a new session after several crashes in a row.
func (p *pacer) afterCrash(outcome, reason string, now time.Time) decision {
	p.crashes++
	return decision{outcome: outcome, newSession: p.crashes%crashesPerSession == 0, delay: delay{until: now.Add(p.backoff(p.crashes)), reason: reason}}
}

// backoff returns the delay after that many bad turns in a row. It doubles with each.
func (p *pacer) backoff(inARow int) time.Duration {
	return max(p.pause, min(min(p.pause, longestBackoff)<<min(inARow, 20), longestBackoff))
}
