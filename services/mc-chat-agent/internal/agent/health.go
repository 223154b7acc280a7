package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
)

const healthInterval = 500 * time.Millisecond

// Status is how the agent is doing.
type Status struct {
	Listening bool
	Health    spoke.Health
	Detail    string
	LastError *Incident
}

// Incident is something that went wrong, described for the operator.
type Incident struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}

type health struct {
	mu        sync.Mutex
	listening bool
	listenErr error
	modelErr  error // It stays set until a request succeeds.
	last      *Incident
}

// Status reports how the agent is doing. It may be called whether or not the agent runs.
func (a *Agent) Status() Status {
	server, missing := a.Tools.Server(), a.Tools.MissingExtras()
	h := &a.health
	h.mu.Lock()
	defer h.mu.Unlock()
	status := Status{Listening: h.listening, Health: spoke.Degraded, LastError: h.last}
	switch {
	case a.Setup.WhyOff() != "":
		status.Health, status.Detail = spoke.NeedsSetup, a.Setup.WhyOff()
	case h.listenErr != nil:
		status.Detail = "Not reading chat: " + h.listenErr.Error()
	case !h.listening:
		status.Detail = "Starting."
	case server.State == spoke.NeedsSetup:
		status.Health, status.Detail = spoke.NeedsSetup, "There is no Minecraft server to listen to. Set MC_DIR for mc-rcon."
	case !server.Online():
		status.Detail = fmt.Sprintf("Waiting for mc-rcon, without which no chat arrives. If this lasts, start it for the instance %q.", a.Setup.Instance)
	case h.modelErr != nil:
		status.Detail = "At the last question, " + h.modelErr.Error()
	case len(missing) > 0:
		status.Detail = "Answering, but no spoke has these of AI_EXTRA_TOOLS as read-only tools that chat may use: " + strings.Join(missing, ", ")
	default:
		status.Health, status.Detail = spoke.Ready, fmt.Sprintf("Answering chat that starts with %q, using %s.", a.Setup.Prefix, a.Setup.Model)
	}
	return status
}

// recordError logs an error, and keeps it as the status's LastError.
func (a *Agent) recordError(err error) {
	a.Logger.Warn("a question met a problem", "error", err)
	a.health.mu.Lock()
	defer a.health.mu.Unlock()
	a.health.last = &Incident{time.Now().UTC().Truncate(time.Second), err.Error()}
}

// setListening records whether chat is being read, which a nil problem means. It logs a problem
// only when it begins and when it ends.
func (a *Agent) setListening(problem error) {
	h := &a.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if problem == nil {
		a.Logger.Info("listening to chat", "prefix", a.Setup.Prefix, "model", a.Setup.Model)
	} else if h.listenErr == nil {
		a.Logger.Warn("cannot read chat, and will keep trying", "error", problem)
	}
	h.listening, h.listenErr = problem == nil, problem
}

// setModelError records the outcome of a request for the status. It ignores transient failures.
func (a *Agent) setModelError(err error) {
	failed, _ := errors.AsType[modelError](err)
	if failed.failure == llm.Throttled || failed.failure == llm.Overloaded || failed.failure == llm.TimedOut || errors.Is(failed.cause, context.Canceled) {
		return
	}
	a.health.mu.Lock()
	defer a.health.mu.Unlock()
	a.health.modelErr = err
}

func (a *Agent) reportHealth(ctx context.Context) {
	for pause.For(ctx, healthInterval) == nil {
		status := a.Status()
		a.SetStatus(status.Health, status.Detail)
	}
}
