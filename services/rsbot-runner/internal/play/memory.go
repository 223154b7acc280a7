package play

import (
	"context"
	"errors"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/memory"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
)

// These are the causes of a turn's end when the host has run short of memory. The kernel
// kills an engine if sandboxes grow faster than the pool can evict them.
var (
	errEvicted = errors.New("the runner ran short of memory, and this turn was using the most")
	errKilled  = errors.New("its engine was killed, most likely because the runner ran short of memory")
)

// killedCode is the exit status of a command that got SIGKILL.
const killedCode = 128 + 9

// UsualTurnBytes returns the memory that a turn of an engine usually needs, with rs-sdk's MCP
// server and one script. docs/reference/avatars.md has the measurements.
func UsualTurnBytes(engine avatar.Engine, s setup.Setup) int64 {
	usualMB := 450
	if engine == avatar.OpenCode {
		usualMB = 850
	}
	return int64(min(usualMB, s.MemoryMB)) * memory.MB
}

// awaitMemory waits until there is room for the next turn, which is expected to need as much as
// the last one did. The pool calls evict if the host then runs short.
func (a *agent) awaitMemory(ctx context.Context, evict context.CancelCauseFunc) (*memory.Grant, error) {
	usual := UsualTurnBytes(a.avatar.Engine, a.Setup)
	var waitingSince time.Time
	grant, err := a.Memory.Acquire(ctx, memory.Request{
		Expected: min(max(usual, a.lastPeak), a.Setup.Limits().MemoryBytes), Least: usual,
		Evict: func() { evict(errEvicted) },
		OnWait: func() {
			waitingSince = time.Now()
			a.setStatus(avatar.Status{State: avatar.Waiting, Reason: "the runner is short of memory, so avatars take their turns in a queue"})
		},
	})
	if err == nil && !waitingSince.IsZero() {
		a.Logger.Info("a turn has waited for memory", "waited", time.Since(waitingSince).Round(time.Millisecond))
	}
	return grant, err
}
