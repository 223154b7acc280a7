package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
)

// Topic is the name under which the status is published, both as a state and as a resource.
const Topic = "status"

const (
	interval = 15 * time.Second
	// retryInterval applies while RCON is unreachable. It is short, because a server opens
	// RCON just after it logs its start.
	retryInterval = 5 * time.Second
	// refusedInterval applies while RCON's settings are wrong. It is long, because the server
	// logs each login with a wrong password.
	refusedInterval = time.Minute
	minInterval     = time.Second
	// clockInterval is how often a status is published in which only the time has moved.
	clockInterval = time.Minute

	checkTimeout = 20 * time.Second
	primeTimeout = 2 * time.Second
)

// Monitor keeps the spoke's health, state and metrics up to date.
type Monitor struct {
	// LogProblem, if set before any other use, tells why events are held up.
	LogProblem func() error
	// Notice, if set before any other use, returns a sentence for the status of a healthy server.
	Notice func() string
	// SawPlayers, if set before any other use, is told after each check whether anyone is online.
	SawPlayers func(online bool)
	*metrics
	faults

	server  *instance.Instance
	spoke   *spoke.Spoke
	log     *slog.Logger
	refresh chan struct{}
	// askedVersion is the version command's answer, kept until RCON next fails.
	askedVersion atomic.Pointer[string]

	meter game.TickMeter
	ticks *game.Ticks // ticks is the last measurement.

	detail      string
	published   Status
	publishedAt time.Time
}

// NewMonitor returns a monitor, which is also a Prometheus collector.
func NewMonitor(server *instance.Instance, s *spoke.Spoke, log *slog.Logger) *Monitor {
	m := &Monitor{metrics: newMetrics(server.Addr), server: server, spoke: s, log: log, refresh: make(chan struct{}, 1)}
	m.meter.Server = server.Game
	server.RCON.Observe = func(took time.Duration) { m.latency.Observe(took.Seconds()) }
	return m
}

// Check looks at the server now. It leaves a paused server asleep.
func (m *Monitor) Check(ctx context.Context) Status {
	ctx, cancel := context.WithTimeout(rcon.WithoutWaking(ctx), checkTimeout)
	defer cancel()
	var status Status
	var logged, saved string
	paused := m.server.RCON.Pause.Paused()
	if !paused {
		status.askServer(ctx, m.server.Game)
	}
	if paused || m.server.RCON.Pause.Paused() { // A pause that begins during a query leaves it unanswered.
		status = pausedStatus(m.server.Setup)
	}
	status.RCON.Unset = !m.server.Setup.WantsRCON()
	status.World, saved = CheckWorld(m.server.Setup)
	status.Log, logged = CheckLog(m.server.Setup)
	if status.Log.Usable && m.LogProblem != nil {
		if err := m.LogProblem(); err != nil {
			status.Log = partFromError(fmt.Errorf("Events are held up: %w", err))
		}
	}
	status.Version = cmp.Or(logged, saved)
	if !status.RCON.Usable {
		m.askedVersion.Store(nil)
	} else if status.Version == "" {
		status.Version = m.askVersion(ctx)
	}
	return status
}

// askVersion gets the version over RCON. It caches the answer, because Bukkit checks for
// updates each time it is asked.
func (m *Monitor) askVersion(ctx context.Context) string {
	if known := m.askedVersion.Load(); known != nil {
		return *known
	}
	version, err := m.server.Game.Version(ctx)
	if err == nil || errors.Is(err, game.ErrUnrecognised) { // Vanilla before 1.21.6 cannot tell.
		m.askedVersion.Store(&version)
	}
	return version
}

// Prime sets the spoke's health before it runs, so that its first heartbeat is right.
func (m *Monitor) Prime(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, primeTimeout)
	defer cancel()
	m.spoke.SetStatus(m.withNotice(m.Check(ctx).health()))
}

// withNotice adds the Notice to the detail of a server that has no greater problem.
func (m *Monitor) withNotice(health spoke.Health, detail string) (spoke.Health, string) {
	if m.Notice != nil && (health == spoke.Ready || health == spoke.Paused) {
		if notice := m.Notice(); notice != "" {
			detail = strings.TrimSuffix(detail, ".") + ". " + notice
		}
	}
	return health, detail
}

// Refresh makes Run check again soon. It does not block.
func (m *Monitor) Refresh() { pause.Wake(m.refresh) }

// Run checks the server until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	if m.server.Setup.Empty() {
		return nil // Nothing can change, and a spoke that is not set up must leave no state on the hub.
	}
	var before Status
	for {
		began := time.Now()
		status := m.Check(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is the normal end.
		}
		m.noteRCON(status, began)
		m.report(ctx, status)
		m.ticks, before = m.measure(ctx, status, before), status
		m.noteTicks(m.ticks, time.Now())
		m.recordTicks(m.ticks)
		if !m.awaitNextCheck(ctx, status) {
			return nil
		}
	}
}

// awaitNextCheck returns when a check is due, has been asked for, or would find
// that a pause has begun or ended. It reports false if ctx ends first.
func (m *Monitor) awaitNextCheck(ctx context.Context, last Status) bool {
	wait := interval
	switch {
	case last.RCON.code == proto.Unavailable:
		wait = retryInterval
	case last.RCON.code == proto.NotConfigured && !last.RCON.Unset:
		wait = refusedInterval
	}
	due := time.After(wait)
	if pause.For(ctx, minInterval) != nil {
		return false
	}
	for m.server.RCON.Pause.Paused() == last.Paused {
		select {
		case <-ctx.Done():
			return false
		case <-m.refresh:
			return true
		case <-due:
			return true
		case <-time.After(minInterval):
		}
	}
	return true
}

// report publishes a status as health, metrics and state. A status in which only the game's
// clock has moved is published once in clockInterval.
func (m *Monitor) report(ctx context.Context, status Status) {
	health, detail := status.health()
	m.spoke.SetStatus(m.withNotice(health, detail))
	if m.SawPlayers != nil {
		m.SawPlayers(status.Players != nil && status.Players.Online > 0)
	}
	if detail != m.detail {
		m.log.Info("the Minecraft server is "+string(health), "detail", detail)
		m.detail = detail
	}
	m.record(status)

	// The errors are dropped before the comparison, because two with the same text can differ inside.
	status.RCON.err, status.Log.err, status.World.err = nil, nil, nil
	clockOnly := status
	clockOnly.Time = m.published.Time
	if reflect.DeepEqual(status, m.published) || reflect.DeepEqual(clockOnly, m.published) && time.Since(m.publishedAt) < clockInterval {
		return
	}
	if m.spoke.SetState(ctx, spoke.State{Topic: Topic, Data: status}) == nil { // After an error, the next check tries again.
		m.published, m.publishedAt = status, time.Now()
		m.spoke.ResourceChanged(Topic, "")
	}
}
