// Package link is osrs-link, which runs on the gaming PC. Its pollers read RuneLite's files and the MCP Server
// plugin, and put what changed in an outbox. Its sender reports the outbox to osrs-state, and keeps it in a spool on
// disk while the hub is away. It only reads from the game, and offers no tools.
package link

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/osrs-state/internal/link/runelite"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

const (
	minInterval = 50 * time.Millisecond
	maxInterval = 5 * time.Second // A player who is not seen for ten seconds counts as offline.
	// maxReads is how many routes are read at once. It leaves one of the plugin's four workers free for the poll.
	maxReads = 3
)

type settings struct {
	Host     string        `env:"RUNELITE_BRIDGE_HOST" envDefault:"127.0.0.1"`
	Port     uint16        `env:"RUNELITE_BRIDGE_PORT" envDefault:"8765"`
	Interval time.Duration `env:"OSRS_POLL_INTERVAL" envDefault:"2s"`
	Dir      string        `env:"RUNELITE_DIR"`

	folders []string // These are RuneLite's folders, which need not exist.
}

func parseSettings(all config.Settings) (settings, error) {
	var s settings
	if err := all.Parse(&s); err != nil {
		return s, err
	}
	s.Host = strings.Trim(s.Host, "[] ")
	switch {
	case strings.ContainsAny(s.Host, "/@?# ") || strings.Count(s.Host, ":") == 1:
		return s, config.Invalid("RUNELITE_BRIDGE_HOST", s.Host, "use a host name or address alone, and give the port in RUNELITE_BRIDGE_PORT")
	case s.Port == 0:
		return s, config.Invalid("RUNELITE_BRIDGE_PORT", "0", "use the port in the plugin's settings")
	case s.Interval < minInterval || s.Interval > maxInterval:
		return s, config.Invalid("OSRS_POLL_INTERVAL", s.Interval, fmt.Sprintf("use %s to %s", minInterval, maxInterval))
	case s.pluginOff() && s.Dir == "": // That switches the whole link off, unless a folder is named.
		return s, nil
	}
	var err error
	s.folders, err = runelite.Locate(all, runtime.GOOS)
	return s, err
}

// stateDir returns where a link keeps its files. Each owner has a separate folder, so that a change of NATS_URL
// cannot send one owner's data to another.
func stateDir(env service.Env) string {
	return filepath.Join(env.Settings.DataDir(), "osrs-link", cmp.Or(env.Identity.Owner, wire.NoOwner))
}

func (s settings) pluginOff() bool { return strings.EqualFold(s.Host, "off") }

// Run runs a link until ctx ends. Neither the game nor the hub need be up.
func Run(ctx context.Context, env service.Env) error {
	s, err := parseSettings(env.Settings)
	if err != nil {
		return err
	}
	if s.pluginOff() && len(s.folders) == 0 {
		<-ctx.Done()
		return nil
	}
	spool, spooled, err := openSpool(stateDir(env), env.Logger)
	if err != nil {
		return err
	}
	follower, err := runelite.Open(s.folders, filepath.Join(stateDir(env), memoryFile))
	if err != nil {
		return err
	}

	outbox := newOutbox(spooled)
	sender := &sender{conn: env.Conn, subject: report.Subject(env.Identity.Owner), outbox: outbox, spool: spool, interval: s.Interval, log: env.Logger}
	var all sync.WaitGroup
	all.Go(func() { sender.run(ctx) })
	if !s.pluginOff() {
		client := plugin.NewClient(s.Host, s.Port)
		defer client.Close()
		poller := &poller{client: client, outbox: outbox, interval: s.Interval, log: env.Logger, slots: make(chan struct{}, maxReads)}
		all.Go(func() { poller.run(ctx) })
	}
	if len(s.folders) > 0 {
		files := &filePoller{follower: follower, outbox: outbox, interval: min(s.Interval, maxFileInterval), log: env.Logger, named: s.Dir != ""}
		all.Go(func() { files.run(ctx) })
	}
	all.Wait()
	sender.leave(ctx)
	return nil
}
