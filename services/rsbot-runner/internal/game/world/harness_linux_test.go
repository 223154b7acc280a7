package world

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	standin "github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/saves"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// TestMain doubles as a runner that a test can kill.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "runner" {
		os.Exit(m.Run())
	}
	w := New(Config{
		Checkout: &rssdk.Checkout{Dir: os.Args[2]}, Bun: os.Args[3], StateDir: os.Args[4], Logger: slog.Default(),
		OnChange: func(up bool, _ string) { fmt.Println("up:", up) },
	})
	w.timing.stop, _ = time.ParseDuration(os.Args[5])
	fmt.Println(w.Run(context.Background()))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record collects text from several goroutines.
type record struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *record) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(data)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func (r *record) await(t *testing.T, text string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%q is written", text), func() bool { return strings.Contains(r.String(), text) })
}

// site is a checkout in a network of its own, so it can use rs-sdk's usual ports.
type site struct {
	t             *testing.T
	checkout      *rssdk.Checkout
	bun, stateDir string
	log, changes  record
}

func newSite(t *testing.T, dir string) *site {
	t.Helper()
	s := &site{t: t, checkout: &rssdk.Checkout{Dir: dir}, bun: testenv.Program(t, "bun"), stateDir: filepath.Join(t.TempDir(), "the world")}
	t.Cleanup(func() {
		for _, p := range s.processes() {
			leftover, _ := os.FindProcess(p.PID)
			t.Errorf("process %d was left running (killing it: %v)", p.PID, leftover.Kill())
		}
		if t.Failed() {
			t.Log(s.log.String())
		}
	})
	return s
}

// withStandIn runs test in its own network.
func withStandIn(t *testing.T, test func(*site)) {
	t.Helper()
	t.Parallel()
	// Look for Bun first, so that a test that cannot run costs no process, network or key pair.
	testenv.Program(t, "bun")
	if testenv.OwnNetwork(t) {
		dir := filepath.Join(t.TempDir(), "rs sdk")
		must(t, standin.Install(dir))
		test(newSite(t, dir))
	}
}

// add appends to a file of the checkout.
func (s *site) add(name, text string) {
	s.t.Helper()
	file, err := os.OpenFile(filepath.Join(s.checkout.Dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	must(s.t, err)
	defer file.Close()
	_, err = file.WriteString(text + "\n")
	must(s.t, err)
}

// loosen sets everything in the checkout against what the runner needs.
func (s *site) loosen() {
	const dotenv = "LOGIN_SERVER=false\nEASY_STARTUP=true\nWEBSITE_REGISTRATION=true\nWEB_PORT=80\nAGENT_PORT=81\nBANNED_USERNAME_WORDS=rude"
	s.add("server/engine/.env", dotenv)
	s.add("server/gateway/.env", dotenv)
	s.add("server/engine/data/config/world.json", `{"easyStartup": true, "login": {"enabled": false}, "website": {"registration": true}}`)
}

func (s *site) newWorld() *World {
	w := New(Config{
		Checkout: s.checkout, Bun: s.bun, StateDir: s.stateDir,
		Logger:   slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnChange: func(up bool, reason string) { fmt.Fprintln(&s.changes, up, reason) },
	})
	w.timing.poll, w.timing.firstRetry = 50*time.Millisecond, 20*time.Millisecond
	return w
}

// run starts w. The function returned stops it, and gives the result of Run.
func (s *site) run(w *World) (stop func() error) {
	ctx, cancel := context.WithCancel(s.t.Context())
	result := make(chan error, 1)
	go func() { result <- w.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-result
	})
	s.t.Cleanup(func() { _ = stop() })
	return stop
}

func (s *site) await(w *World) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	return w.status.await(ctx, allServers...)
}

func (s *site) runReady(w *World) (stop func() error) {
	s.t.Helper()
	stop = s.run(w)
	must(s.t, s.await(w))
	return stop
}

// runElsewhere has another process run the world, until the function returned sends it SIGKILL.
func (s *site) runElsewhere(stopLimit time.Duration) (kill func()) {
	s.t.Helper()
	var out record
	runner := exec.CommandContext(s.t.Context(), "/proc/self/exe", "runner", s.checkout.Dir, s.bun, s.stateDir, stopLimit.String())
	runner.Stdout, runner.Stderr = &out, &s.log
	must(s.t, runner.Start())
	out.await(s.t, "up: true")
	return func() {
		must(s.t, runner.Process.Kill())
		_ = runner.Wait()
	}
}

// processes returns the live ones that have this site's environment, and all of variables.
func (s *site) processes(variables ...string) procfs.Procs {
	all, err := procfs.AllProcs()
	must(s.t, err)
	variables = append(variables, "HOME="+s.stateDir)
	return slices.DeleteFunc(all, func(p procfs.Proc) bool {
		environment, _ := p.Environ()
		return slices.ContainsFunc(variables, func(v string) bool { return !slices.Contains(environment, v) })
	})
}

func (s *site) signal(name string, signal os.Signal) {
	s.t.Helper()
	found := s.processes("WAYGATE_PART=" + name)
	if len(found) != 1 {
		s.t.Fatalf("%d processes are the %s server", len(found), name)
	}
	process, _ := os.FindProcess(found[0].PID)
	must(s.t, process.Signal(signal))
}

// listening reads the whole network's listeners, without the code under test.
func (s *site) listening() (addresses []string) {
	proc, err := procfs.NewDefaultFS()
	must(s.t, err)
	v4, err := proc.NetTCP() //nolint:staticcheck // netlink is faster, but containers may forbid it
	must(s.t, err)
	v6, _ := proc.NetTCP6() //nolint:staticcheck // netlink is faster, but containers may forbid it
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == 10 {
			addresses = append(addresses, fmt.Sprint(socket.LocalAddr, ":", socket.LocalPort))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func (s *site) checkListeners() {
	s.t.Helper()
	want := strings.Fields("127.0.0.1:43500 127.0.0.1:43594 127.0.0.1:45099 127.0.0.1:7780 127.0.0.1:8888 127.0.0.1:8898 127.0.0.1:8899")
	testenv.Eventually(s.t, "every port is open", func() bool { return len(s.listening()) >= len(want) })
	if got := s.listening(); !slices.Equal(got, want) {
		s.t.Errorf("listening on %v, want %v", got, want)
	}
}

func (s *site) accounts() string {
	s.t.Helper()
	query := exec.Command(s.bun, "--eval", `console.log(new (require("bun:sqlite").Database)("db.sqlite").query("SELECT username FROM account").values().join())`)
	query.Dir = filepath.Join(s.checkout.Dir, rssdk.EngineDir)
	out, err := query.Output()
	must(s.t, err)
	return strings.TrimSpace(string(out))
}

func (s *site) chop() {
	s.t.Helper()
	response, err := worldapi.Client.Post("http://127.0.0.1:8888/chop/alder", "", http.NoBody)
	must(s.t, err)
	response.Body.Close()
}

func (s *site) savedWoodcutting() int64 {
	s.t.Helper()
	save, err := saves.Read(s.checkout.SavesDir(), "alder")
	must(s.t, err)
	return save.Skills[8].XP
}
