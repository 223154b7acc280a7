package main

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/internal/web"
	rsbotrunner "github.com/waygate/waygate/services/rsbot-runner"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

const maxBackgroundLogBytes = 4 << 20

// host implements service.Host for `waygate up`. Through it the front learns which spokes
// to wait for, and reports that it is serving and when clients come and go.
type host struct {
	settings config.Settings
	games    service.Games

	serving  atomic.Bool
	clients  atomic.Int64
	arrivals atomic.Int64
}

// Spokes names the services in this process that announce tools.
func (h *host) Spokes() (names []string) {
	for _, m := range activeMembers(h.games, h.settings) {
		if !m.link {
			names = append(names, m.Name)
		}
	}
	return names
}

// Serving prints what a newcomer needs next.
func (h *host) Serving(front service.Serving) {
	h.serving.Store(true)
	url := web.ListenerURL(front.Addr, "127.0.0.1")
	fmt.Printf("\nWaygate %s is running.\n\n", version.String())
	fmt.Printf("  MCP address   %s/mcp\n", url)
	if front.Open {
		fmt.Printf("  Claude Code   %s\n", web.ClaudeCodeCommand("waygate", url, ""))
	} else {
		fmt.Printf("  Claude Code   %s\n", web.ClaudeCodeCommand("waygate", url, "TOKEN"))
		fmt.Printf("  For a TOKEN   waygate token create NAME --role admin\n")
	}
	if public, _ := h.settings.PublicURL(); public != "" { // The front has checked the setting.
		fmt.Printf("  Hosted apps   %s/mcp\n", public)
		fmt.Printf("  To sign in    waygate login --role admin\n")
	}
	fmt.Printf("  Data folder   %s\n\nGames:\n", h.settings.DataDir())
	_ = front.Status.WriteGames(os.Stdout) // If the output is closed, there is nobody to tell.
	if reason := rsbotrunner.WhyOff(h.settings); reason != "" && h.games.Includes("rsbot") {
		fmt.Printf("\nAI avatars are off. %s\n", reason)
	}
	for _, problem := range front.Status.Storage {
		fmt.Printf("\n%s\n%s\n", problem.Detail, problem.Fix)
	}
	fmt.Println()
}

// TrackClient counts a client until done is called.
func (h *host) TrackClient() (done func()) {
	h.arrivals.Add(1)
	h.clients.Add(1)
	return func() { h.clients.Add(-1) }
}

// stopWhenIdle calls stop once there has been no client for local.Linger.
func (h *host) stopWhenIdle(ctx context.Context, stop func()) {
	const tick = 500 * time.Millisecond
	var arrivals int64
	for idle := time.Duration(0); idle < local.Linger; idle += tick {
		if pause.For(ctx, tick) != nil {
			return
		}
		if now := h.arrivals.Load(); now != arrivals || h.clients.Load() > 0 || !h.serving.Load() {
			arrivals, idle = now, 0
		}
		trimBackgroundLog()
	}
	stop()
}

// trimBackgroundLog empties standard error once it is too large. In the background it is a file, which nothing else trims.
func trimBackgroundLog() {
	if info, err := os.Stderr.Stat(); err == nil && info.Size() > maxBackgroundLogBytes {
		_ = os.Stderr.Truncate(0) // A failure is retried at the next tick.
	}
}
