//go:build linux

package main

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// A setting that docker-compose.yml does not name would be ignored in silence.
func TestComposePassesOnEverySetting(t *testing.T) {
	// These are the image's own, an outside NATS server's, paths on the host, and osrs-link's.
	leftOut := strings.Fields(`
		WAYGATE_ADDR WAYGATE_HUB_ADDR RSBOT_ADDR
		WAYGATE_REPLICAS
		SERVER_PROPERTIES LOG_PATH WORLD_DIR MINECRAFT_JAR STRUCTURES_DIR MC_SNAPSHOT_DIR SERVER_MEMORY_PATH CAPABILITY_MEMORY_PATH RSBOT_KEY_FILE RSBOT_SAVES_DIR
		RUNELITE_BRIDGE_HOST RUNELITE_BRIDGE_PORT RUNELITE_DIR OSRS_POLL_INTERVAL`)
	root := testenv.Root(t)
	compose := read(t, filepath.Join(root, "docker-compose.yml"))
	tag := regexp.MustCompile("`env:\"(\\w+)")
	var names []string
	for dir := range strings.FieldsSeq("internal/hub services/mcp-front services/osrs-state services/mc-rcon services/mc-chat-agent services/rsbot-runner") {
		err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				for _, match := range tag.FindAllStringSubmatch(read(t, path), -1) {
					names = append(names, match[1])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Contains(names, "RCON_HOST") {
		t.Fatalf("the search for settings found only %v", names)
	}
	for _, name := range names {
		if !strings.Contains(compose, " "+name+":") && !slices.Contains(leftOut, name) {
			t.Errorf("add %s to its service's environment in docker-compose.yml", name)
		}
	}
}

func TestTheRunnersImageHasTheVersionsThatAreTested(t *testing.T) {
	root := testenv.Root(t)
	dockerfile, tested := read(t, filepath.Join(root, "deploy/Dockerfile")), read(t, filepath.Join(root, "e2e/node/package.json"))
	for name, testedAs := range map[string]string{"bun": "bun", "opencode-ai": "opencode-linux-x64", "@anthropic-ai/claude-code": "@anthropic-ai/claude-code"} {
		want := name + "@" + regexp.MustCompile(`"` + testedAs + `": "(.+)"`).FindStringSubmatch(tested)[1]
		if !strings.Contains(dockerfile, " "+want+" ") {
			t.Errorf("deploy/Dockerfile should install %s", want)
		}
	}
}

func TestTheExampleSetsNothingUntilItIsUncommented(t *testing.T) {
	example := read(t, filepath.Join(testenv.Root(t), ".env.example"))
	t.Chdir(t.TempDir())
	t.Setenv("WAYGATE_DATA", t.TempDir())
	load := func(text string) config.Settings {
		if err := os.WriteFile(".env", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := config.Load()
		if err != nil {
			t.Fatal(err)
		}
		return settings
	}
	if without, with := load(""), load(example); len(with) != len(without) {
		t.Errorf("the example has %d settings of its own", len(with)-len(without))
	}
	t.Setenv("MC_DIR", "")
	if got := load(regexp.MustCompile(`(?m)^#(\w+=)`).ReplaceAllString(example, "$1"))["MC_DIR"]; got != "/srv/minecraft" {
		t.Errorf("uncommented, MC_DIR is %q", got)
	}
}

func TestAHealthCheckFailsWithTheReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not connected to the hub", http.StatusServiceUnavailable)
	}))
	defer server.Close()
	if err := checkHealth(t.Context(), server.URL); err == nil || !strings.Contains(err.Error(), "not connected to the hub") {
		t.Errorf("got %v", err)
	}
}
