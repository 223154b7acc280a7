package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/testenv"
)

// Patience is the time limit of a step. It is generous, because it only has to end a test that
// would hang.
const Patience = 2 * time.Minute

// Site is one installation: a data folder, free ports, and an environment in
// which no program can reach a default address.
type Site struct {
	T   testing.TB
	Dir string
	Env map[string]string
}

// NewSite returns an installation in which nothing runs yet.
func NewSite(t testing.TB) *Site {
	dir := t.TempDir()
	closedPort := fmt.Sprint(testenv.FreePort(t))
	s := &Site{T: t, Dir: dir, Env: map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": dir, "TMPDIR": dir, "GORACE": "atexit_sleep_ms=0 halt_on_error=1",
		"WAYGATE_DATA": filepath.Join(dir, "data"), "WAYGATE_ADDR": testenv.FreeAddr(t), "WAYGATE_HUB_ADDR": testenv.FreeAddr(t),
		"RUNELITE_BRIDGE_HOST": "127.0.0.1", "RUNELITE_BRIDGE_PORT": closedPort, "RUNELITE_DIR": "off",
		"OSRS_PRICES_URL": "off", "OSRS_QUESTS_URL": "off", "OSRS_WOM_URL": "off", "OSRS_HISCORES_URL": "off",
		"OSRS_COMBAT_URL": "off", "OSRS_WIKI_URL": "off",
	}}
	// A Waygate that was started in the background exits by itself. Wait for that before its folder
	// is removed.
	t.Cleanup(s.WaitUntilStopped)
	return s
}

// With returns the same installation with more settings.
func (s *Site) With(settings map[string]string) *Site {
	env := maps.Clone(s.Env)
	maps.Copy(env, settings)
	return &Site{T: s.T, Dir: s.Dir, Env: env}
}

// URL returns the address of one of the front's routes.
func (s *Site) URL(path string) string { return "http://" + s.Env["WAYGATE_ADDR"] + path }

// Environ returns the settings as a process takes them.
func (s *Site) Environ() (list []string) {
	for name, value := range s.Env {
		list = append(list, name+"="+value)
	}
	return list
}

// Command returns a command with this site's folder and environment. The program is the name of a
// built program, or the absolute path of any other.
func (s *Site) Command(program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(BinDir, program)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*Patience)
	s.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, s.Environ(), time.Second
	return cmd
}

// Try runs a program to its end.
func (s *Site) Try(program string, args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := s.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Start(); err != nil {
		return "", "", err
	}
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	err = cmd.Wait()
	return out.String(), errOut.String(), err
}

// Waygate runs a command that should succeed, and returns its standard output.
func (s *Site) Waygate(args ...string) string {
	s.T.Helper()
	stdout, stderr, err := s.Try("waygate", args...)
	if err != nil {
		s.T.Fatalf("waygate %s: %v\n%s%s", strings.Join(args, " "), err, stdout, stderr)
	}
	return strings.TrimSpace(stdout)
}

// Fails runs a command that should fail, and checks what it says.
func (s *Site) Fails(want []string, program string, args ...string) {
	s.T.Helper()
	stdout, stderr, err := s.Try(program, args...)
	if err == nil {
		s.T.Errorf("%s %s succeeded:\n%s", program, strings.Join(args, " "), stdout)
	}
	Contains(s.T, stdout+stderr, want...)
}

// Call runs `waygate call`, and decodes the result.
func (s *Site) Call(into any, args ...string) {
	s.T.Helper()
	if err := json.Unmarshal([]byte(s.Waygate(append([]string{"call"}, args...)...)), into); err != nil {
		s.T.Fatal(err)
	}
}

// Get returns the status and body of a route. The status is 0 if nothing answers.
func (s *Site) Get(path string, header ...string) (int, string) {
	request, _ := http.NewRequest(http.MethodGet, s.URL(path), nil)
	request.Close = true
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

// Up starts `waygate up`, and waits until it is ready.
func (s *Site) Up() *Program {
	s.T.Helper()
	p := s.Start("waygate", "up")
	p.WaitFor("is running")
	s.WaitUntilReady()
	return p
}

// Hub starts `waygate hub`, and waits until it is ready.
func (s *Site) Hub() *Program {
	s.T.Helper()
	p := s.Start("waygate", "hub")
	p.WaitFor("is listening")
	return p
}

// Joined returns the settings of a service in its own process, with a data folder of its own.
func (s *Site) Joined(service string, flags ...string) *Site {
	s.T.Helper()
	return s.With(map[string]string{
		"NATS_URL":     s.Waygate(append([]string{"join", service}, flags...)...),
		"WAYGATE_DATA": s.T.TempDir(),
	})
}

// WaitUntilReady waits for the front.
func (s *Site) WaitUntilReady() {
	s.T.Helper()
	testenv.Eventually(s.T, "the front is ready", func() bool {
		status, _ := s.Get("/readyz")
		return status == http.StatusOK
	})
}

// WaitForSpoke waits until hub_status shows a service in a state.
func (s *Site) WaitForSpoke(service, instance, state string) {
	s.T.Helper()
	testenv.Eventually(s.T, fmt.Sprintf("%s (%s) is %s", service, instance, state), func() bool {
		var status struct {
			Spokes []struct{ Service, Instance, State string }
		}
		stdout, _, _ := s.Try("waygate", "call", "hub_status")
		_ = json.Unmarshal([]byte(stdout), &status)
		for _, spoke := range status.Spokes {
			if spoke.Service == service && spoke.Instance == instance && spoke.State == state {
				return true
			}
		}
		return false
	})
}

// Running reports whether a Waygate process is using the data folder.
func (s *Site) Running() bool { return datadir.InUse(s.Env["WAYGATE_DATA"]) }

// WaitUntilStopped waits until no Waygate process is using the data folder.
func (s *Site) WaitUntilStopped() {
	testenv.Eventually(s.T, "the data folder is free", func() bool { return !s.Running() })
}

// Contains fails the test for each part that the text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}
