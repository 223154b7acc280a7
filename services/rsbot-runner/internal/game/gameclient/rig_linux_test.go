package gameclient

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	standin "github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
)

const password = "Zq7secret9word4x"

// TestMain plays the other process, when a test or benchmark needs one.
func TestMain(m *testing.M) {
	var runner runnerSettings
	if json.Unmarshal([]byte(os.Getenv("GAMECLIENT_TEST_RUNNER")), &runner) == nil {
		actAsRunner(runner)
		return
	}
	var viewers int
	var folder string
	if _, err := fmt.Sscan(os.Getenv("GAMECLIENT_TEST_VIEWERS"), &viewers, &folder); err == nil {
		actAsViewers(viewers, folder)
		return
	}
	m.Run()
}

// rig is a client of the stand-in checkout, in a simulated world.
type rig struct {
	*Client
	t     testing.TB
	world *rsworld.World
	dir   string // holds everything that the client can write or read
	stop  func() error

	notesMu sync.Mutex
	log     strings.Builder
	changes []string
}

func newRig(t testing.TB, page []byte) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir()}
	cfg := Config{
		Checkout: filepath.Join(r.dir, "rs sdk"), CacheDir: filepath.Join(r.dir, "cache"),
		Bun: testenv.Program(t, "bun"), Bwrap: testenv.Program(t, "bwrap"), Chromium: testenv.Program(t, "chromium"),
		Name: "alder", Password: password, BrowserLimit: NewBrowserLimit(1),
		OnChange: r.note, Logger: slog.New(slog.NewTextHandler(r, nil)),
	}
	err := standin.Install(cfg.Checkout)
	if err == nil {
		r.world, err = rsworld.Start(rsworld.Config{
			Tick: 100 * time.Millisecond, BotPage: page, Late: true,
			WebAddr: testenv.FreeAddr(t), GatewayAddr: testenv.FreeAddr(t), // still free after a restart
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.world.Close)
	cfg.Web, cfg.Gateway = r.world.Web(), r.world.Gateway()
	r.Client = New(cfg)
	r.timing.poll, r.timing.firstRetry = 30*time.Millisecond, 10*time.Millisecond
	r.timing.linger = 200 * time.Millisecond
	return r
}

func (r *rig) start() *rig {
	ctx, cancel := context.WithCancel(r.t.Context())
	result := make(chan error, 1)
	go func() { result <- r.Run(ctx) }()
	r.stop = sync.OnceValue(func() error {
		cancel()
		return <-result
	})
	r.t.Cleanup(func() {
		_ = r.stop()
		if told := r.log.String() + strings.Join(r.changes, "\n"); r.t.Failed() || strings.Contains(told, password) {
			r.t.Errorf("the client reported, where the password must never be:\n%s", told)
		}
	})
	return r
}

func (r *rig) online() *rig {
	r.t.Helper()
	if err := r.AwaitOnline(r.patiently()); err != nil {
		r.t.Fatal(err)
	}
	return r
}

func (r *rig) patiently() context.Context {
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	r.t.Cleanup(cancel)
	return ctx
}

func (r *rig) watch() (frames <-chan []byte, leave func()) {
	r.t.Helper()
	ctx, leave := context.WithCancel(r.patiently())
	r.t.Cleanup(leave)
	frames, err := r.Watch(ctx)
	if err != nil {
		r.t.Fatal(err)
	}
	return frames, leave
}

func (r *rig) Write(p []byte) (int, error) {
	r.notesMu.Lock()
	defer r.notesMu.Unlock()
	return r.log.Write(p)
}

func (r *rig) note(online bool, reason string) {
	r.notesMu.Lock()
	defer r.notesMu.Unlock()
	if online {
		reason = "online"
	}
	r.changes = append(r.changes, reason)
}

func (r *rig) reported() []string {
	r.notesMu.Lock()
	defer r.notesMu.Unlock()
	return slices.Clone(r.changes)
}

func (r *rig) awaitReport(part string) {
	r.t.Helper()
	testenv.Eventually(r.t, "the client reports "+part, func() bool { return strings.Contains(strings.Join(r.reported(), "\n"), part) })
}

// awaitLogins waits until exactly these clients have logged in, and the last is the only one left.
func (r *rig) awaitLogins(want string) {
	r.t.Helper()
	testenv.Eventually(r.t, "the logins are "+want, func() bool {
		var kinds []string
		last := ""
		for _, login := range r.world.Record().Logins {
			kind := "page"
			if strings.Contains(login.ClientID, "-lite-") {
				kind = "lite"
			}
			kinds, last = append(kinds, kind), login.ClientID
		}
		now := r.world.Presence("alder")
		return strings.Join(kinds, " ") == want && now.ClientID == last && now.Clients == 1
	})
}

// replaceLite puts a script in the place of the lite client.
func (r *rig) replaceLite(script string) *rig {
	if err := os.WriteFile(filepath.Join(r.cfg.Checkout, "server/webclient/src/lite/runner.ts"), []byte(script), 0o644); err != nil {
		r.t.Fatal(err)
	}
	return r
}

// descendants returns the living processes below pid.
func descendants(t testing.TB, pid int) (found []procfs.Proc) {
	all, err := procfs.AllProcs()
	if err != nil {
		t.Fatal(err)
	}
	children := map[int][]procfs.Proc{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.State != "Z" {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	found = children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func commandLine(p procfs.Proc) string {
	words, _ := p.CmdLine() // A process that has gone has none.
	return strings.Join(words, " ")
}
