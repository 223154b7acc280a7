package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
)

// programsVariable hands the built programs to the tests, which run in processes of their own.
const programsVariable = "CHAOS_PROGRAMS"

// These are set by `make chaos` and `make soak`.
var (
	full    = os.Getenv("CHAOS_FULL") != ""
	soaking = os.Getenv("CHAOS_SOAK_MINUTES") != ""
)

func TestMain(m *testing.M) {
	if os.Getenv(programsVariable) == "" {
		dir, err := os.MkdirTemp("", "waygate-chaos-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		os.Setenv(programsVariable, dir)
	}
	m.Run()
}

func built(program string) string { return filepath.Join(os.Getenv(programsVariable), program) }

var building sync.Mutex

// apart builds the programs, and then is testenv.OwnMounts.
func apart(t *testing.T) bool {
	t.Helper()
	buildPrograms(t)
	return testenv.OwnMounts(t)
}

func buildPrograms(t *testing.T) {
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(built("waygate")); err == nil {
		return
	}
	spokes, _ := filepath.Glob("../../services/*/cmd/*")
	const front = "../../services/mcp-front/cmd/mcp-front"
	spokes = slices.DeleteFunc(spokes, func(dir string) bool { return dir == front })
	others := []string{front, "github.com/nats-io/nats-server/v2", "../../services/waygate"}
	switch {
	case full:
		build(t, slices.Concat([]string{"-overlay", clockOverlay(t)}, spokes))
		build(t, others)
	case soaking:
		heapReport := overlay(t, map[string]string{"../../services/waygate/heap.go": "testdata/heap.go.txt"})
		build(t, slices.Concat([]string{"-overlay", heapReport}, spokes, others))
	default:
		build(t, slices.Concat(spokes, others))
	}
}

func build(t *testing.T, args []string) {
	command := []string{"build", "-o", built("") + "/"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		command = append(command, "-race")
	}
	if out, err := exec.Command("go", slices.Concat(command, args)...).CombinedOutput(); err != nil {
		t.Fatalf("building the programs: %v\n%s", err, out)
	}
}

// clockOverlay returns a build overlay in which time.Now adds an offset to the
// time of day. Go programs ignore libfaketime, and a time namespace moves only
// the monotonic clocks. It recompiles everything, so the short form goes without.
func clockOverlay(t *testing.T) string {
	const reading = "\tsec, nsec, mono := runtimeNow()\n"
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	library, dir := filepath.Join(strings.TrimSpace(string(root)), "src", "time"), t.TempDir()
	source, err := os.ReadFile(filepath.Join(library, "time.go"))
	must(t, err)
	if strings.Count(string(source), reading) != 1 {
		t.Fatalf("time.Now no longer has the line %q", reading)
	}
	shifted := strings.Replace(string(source), reading, reading+"\tsec += *clockOffset\n", 1)
	must(t, os.WriteFile(filepath.Join(dir, "time.go"), []byte(shifted), 0o600))
	return overlay(t, map[string]string{
		filepath.Join(library, "time.go"):   filepath.Join(dir, "time.go"),
		filepath.Join(library, "offset.go"): "testdata/offset.go.txt",
	})
}

// overlay returns a file for `go build -overlay`, from the paths to replace or add and their sources.
func overlay(t *testing.T, sources map[string]string) string {
	text, err := json.Marshal(struct{ Replace map[string]string }{sources})
	must(t, err)
	path := filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

// patience only ends a run that would never recover. It is longer than testenv's,
// because a dozen programs must all get their turn on a loaded machine.
const patience = 5 * time.Minute

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
