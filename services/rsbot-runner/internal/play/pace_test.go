package play

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/engine"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
)

var (
	now     = time.Unix(2e9, 0)
	played  = turnResult{actions: 3, Result: engine.Result{ToolCalls: 1}}
	read    = turnResult{Result: engine.Result{ToolCalls: 4}}
	talked  = turnResult{}
	wrapped = turnResult{wrapUp: true}
	crashed = faulty(avatar.Crashed, time.Time{})
)

func faulty(kind avatar.FaultKind, until time.Time) turnResult {
	return turnResult{Result: engine.Result{Fault: &avatar.Fault{Kind: kind, Message: "said so", Until: until}}}
}

func TestRestsBetweenTurns(t *testing.T) {
	for name, c := range map[string]struct {
		turns   []turnResult
		seconds []float64
	}{
		"play goes on":             {[]turnResult{played, played}, []float64{5, 5}},
		"reading is free at first": {[]turnResult{read, read, read, read, played, read}, []float64{5, 5, 10, 20, 5, 5}},
		"talk alone backs off":     {[]turnResult{talked, talked, wrapped, talked}, []float64{10, 20, 5, 40}},
		"crashes back off":         {[]turnResult{crashed, crashed, {cause: errStalled}, played, crashed}, []float64{10, 20, 40, 5, 10}},
		"a long turn that played":  {[]turnResult{{cause: errTooLong, actions: 1}, {cause: errTooLong}}, []float64{5, 10}},
		"unanswered requests are spaced out, however the turns end": {
			[]turnResult{{actions: 1, unanswered: 2}, {actions: 1, unanswered: 2}, played, {cause: errUnanswered, unanswered: 3}},
			[]float64{5, 600, 5, 2400},
		},
		"limits": {[]turnResult{
			faulty(avatar.PlanLimit, now.Add(2*time.Hour)), faulty(avatar.PlanLimit, time.Time{}), faulty(avatar.PlanLimit, now.Add(-time.Hour)),
			faulty(avatar.RateLimited, time.Time{}), {cause: &refusedError{avatar.Fault{Kind: avatar.RateLimited, Until: now.AddDate(5, 0, 0)}}},
			faulty(avatar.PlanLimit, time.Unix(9e18, 0)),
		}, []float64{7200, 1800, 40, 80, 8 * 86400, 8 * 86400}},
	} {
		p := pacer{pause: 5 * time.Second}
		var got []float64
		for _, end := range c.turns {
			got = append(got, p.decide(end, now).delay.until.Sub(now).Seconds())
		}
		if diff := cmp.Diff(c.seconds, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRequestsThatAreAlwaysRejectedEndInFailureAfterANewSession(t *testing.T) {
	p, rejected, renewed := pacer{pause: 5 * time.Second}, faulty(avatar.Rejected, time.Time{}), false
	for turn := range crashesPerSession {
		v := p.decide(rejected, now)
		if renewed = v.newSession; v.failure != nil {
			t.Fatalf("turn %d failed: %v", turn, v.failure)
		}
	}
	if v := p.decide(rejected, now); v.failure == nil || !renewed {
		t.Errorf("got %+v; the session was renewed: %t", v, renewed)
	}
	rejected.reachedModel = true
	if v := p.decide(rejected, now); v.failure != nil {
		t.Errorf("a turn that got some answers failed: %v", v.failure)
	}
}

func TestAPromptThatFitsNoSessionEndsInFailure(t *testing.T) {
	p, tooLong := pacer{pause: 5 * time.Second}, faulty(avatar.LostSession, time.Time{})
	for turn := range crashesPerSession {
		if v := p.decide(tooLong, now); v.failure != nil || !v.newSession {
			t.Fatalf("turn %d: %+v", turn, v)
		}
	}
	if v := p.decide(tooLong, now); v.failure == nil {
		t.Errorf("got %+v", v)
	}
}

func TestAYearOfCrashesKeepsTryingAndRenewsTheSession(t *testing.T) {
	p, renewals := pacer{pause: 5 * time.Second}, 0
	for i := range 20_000 {
		v := p.decide(crashed, now)
		if wait := v.delay.until.Sub(now); v.failure != nil || (i > 10 && wait != longestBackoff) {
			t.Fatalf("crash %d: waits %v, %v", i, wait, v.failure)
		}
		if v.newSession {
			renewals++
		}
	}
	if renewals != 20_000/crashesPerSession {
		t.Errorf("%d new sessions", renewals)
	}
}

func TestWhatOnlyAPersonCanMendStopsTheAvatar(t *testing.T) {
	for kind, want := range map[avatar.FaultKind]string{avatar.BadKey: "replace it", avatar.NoCredit: "no credit", avatar.UnknownModel: "model"} {
		if v := new(pacer).decide(faulty(kind, time.Time{}), now); v.failure == nil || !strings.Contains(v.failure.Error(), want) {
			t.Errorf("%s: %v", kind, v.failure)
		}
	}
	// An engine sees the proxy's refusal as an empty account, and a stop as a crash.
	for _, cause := range []error{errOverBudget, errNewCredential, context.Canceled} {
		end := faulty(avatar.NoCredit, time.Time{})
		end.cause = cause
		if v := new(pacer).decide(end, now); v != (decision{outcome: "interrupted", postponed: true}) {
			t.Errorf("%v: %+v", cause, v)
		}
	}
}

func TestAModelThatHasAnsweredGetsAFewTriesBeforeItIsUnknown(t *testing.T) {
	p := pacer{pause: time.Second}
	p.decide(turnResult{reachedModel: true}, now)
	for try := 1; try <= crashesPerSession; try++ {
		if v := p.decide(faulty(avatar.UnknownModel, time.Time{}), now); (v.failure != nil) != (try == crashesPerSession) || v.newSession {
			t.Errorf("try %d: %+v", try, v)
		}
	}
}

func TestOnlyAFullDiskDeletesFiles(t *testing.T) {
	for _, resource := range []sandbox.Resource{sandbox.Memory, sandbox.Processes, sandbox.Disk} {
		v := new(pacer).decide(turnResult{cause: &sandbox.LimitError{Resource: resource, Limit: 64 << 20}}, now)
		if v.trim != (resource == sandbox.Disk) || !strings.Contains(v.note, "was ended") || v.failure != nil {
			t.Errorf("%s: %+v", resource, v)
		}
	}
}

func TestAFaultOfTheHostIsToldWithoutItsPath(t *testing.T) {
	unreadable := &fs.PathError{Op: "open", Path: "/home/ada/waygate", Err: fs.ErrPermission}
	for _, cause := range []error{&sandbox.SetupError{Cause: unreadable.Error()}, &sandbox.LimitError{Resource: sandbox.Disk, Cause: unreadable}} {
		v := new(pacer).decide(turnResult{cause: cause}, now)
		if told := v.delay.reason + v.note; strings.Contains(told, "ada") || v.delay.reason == "" {
			t.Errorf("told %q", told)
		}
	}
}

func TestATurnThatTheRunnerCutShortHasItsWorkStillToDo(t *testing.T) {
	end := turnResult{cause: errors.New("the database is down"), wrapUp: true, reachedModel: true}
	if v := new(pacer).decide(end, now); v.outcome != runnerFault || !v.postponed {
		t.Errorf("got %+v", v)
	}
	for _, end.cause = range []error{errEvicted, errKilled} {
		if v := new(pacer).decide(end, now); !strings.Contains(v.delay.reason, "short of memory") || !v.postponed {
			t.Errorf("got %+v", v)
		}
	}
}
