//go:build linux

package compose

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waygate/waygate/internal/testenv"
)

// The default ports are free, since the engine has a network of its own.
const (
	frontURL   = "http://127.0.0.1:8770"
	grafanaURL = "http://127.0.0.1:3000"
)

// offline keeps the services from the public APIs.
var offline = []string{"OSRS_PRICES_URL=off", "OSRS_QUESTS_URL=off", "OSRS_WOM_URL=off", "OSRS_HISCORES_URL=off", "OSRS_COMBAT_URL=off", "OSRS_WIKI_URL=off"}

// stack is a fresh copy of the checkout, and an engine to run it on.
type stack struct {
	*engine
	dir    string
	url    string            // the front's
	images map[string]string // tags, by name

	token, readToken, grafanaPassword string
}

func newStack(t *testing.T) *stack {
	s := &stack{engine: startEngine(t), dir: t.TempDir(), url: frontURL, images: map[string]string{}}
	parts := strings.Fields("docker-compose.yml .dockerignore .env.example go.mod go.sum cmd deploy internal pkg proto services")
	s.run(t, testenv.Root(t), nil, "cp", append([]string{"-r", "--no-preserve=mode", "-t", s.dir}, parts...)...)
	s.run(t, s.dir, nil, "chmod", "-R", "a+rX", ".") // as a clone is, whatever this machine's umask
	s.configure(t)
	s.importStandIns(t)
	return s
}

// configure makes .env from the example, and these lines.
func (s *stack) configure(t *testing.T, lines ...string) {
	example, err := os.ReadFile(filepath.Join(s.dir, ".env.example"))
	check(t, err)
	text := string(example) + strings.Join(append(lines, offline...), "\n")
	check(t, os.WriteFile(filepath.Join(s.dir, ".env"), []byte(text), 0o600))
}

func (s *stack) compose(t *testing.T, args ...string) string {
	t.Helper()
	return s.run(t, s.dir, nil, "docker-compose", args...)
}

// waygate runs the CLI as the docs say to.
func (s *stack) waygate(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(s.compose(t, append([]string{"run", "--rm", "waygate"}, args...)...))
}

func (s *stack) up(t *testing.T) {
	t.Helper()
	s.compose(t, "up", "--detach", "--remove-orphans")
}

var secretsPattern = regexp.MustCompile(`(?s)Admin token +(wg_\w{26})\n.*Grafana password +(\w{26})\n`)

func (s *stack) secrets(t *testing.T) (token, grafanaPassword string) {
	t.Helper()
	text := s.compose(t, "run", "--rm", "secrets")
	match := secretsPattern.FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("the secrets are missing from:\n%s", text)
	}
	return match[1], match[2]
}

// client sends one header, unless its value is empty.
func (s *stack) client(header, value string) *http.Client {
	transport := &http.Transport{DialContext: s.dial, DisableKeepAlives: true}
	return &http.Client{Timeout: time.Minute, Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		if header == "Host" {
			r.Host = value
		} else if value != "" {
			r.Header.Set(header, value)
		}
		return transport.RoundTrip(r)
	})}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// get returns a status and a body. The status is 0 if nothing answers.
func (s *stack) get(url, header, value string) (int, string) {
	response, err := s.client(header, value).Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func (s *stack) waitForStatus(t *testing.T, want int, url, header, value string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s answers %d", url, want), func() bool {
		status, _ := s.get(url, header, value)
		return status == want
	})
}

func (s *stack) waitForGrafana(t *testing.T) {
	t.Helper()
	login := base64.StdEncoding.EncodeToString([]byte("admin:" + s.grafanaPassword))
	s.waitForStatus(t, http.StatusOK, grafanaURL+"/api/user", "Authorization", "Basic "+login)
}

// tryCall calls a tool with the official Go SDK's client.
func (s *stack) tryCall(t *testing.T, url, token, tool, arguments string) (string, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: s.client("Authorization", "Bearer "+token)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "compose", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, text)
	}
	return text, nil
}

// waitForAnswer calls a tool as the admin until it succeeds, and its result matches a pattern.
func (s *stack) waitForAnswer(t *testing.T, tool, arguments, pattern string) {
	t.Helper()
	var last string
	defer func() {
		if t.Failed() {
			t.Logf("the last answer of %s: %s", tool, last)
		}
	}()
	testenv.Eventually(t, fmt.Sprintf("%s answers %s", tool, pattern), func() bool {
		text, err := s.tryCall(t, s.url, s.token, tool, arguments)
		last = fmt.Sprint(text, err)
		return err == nil && regexp.MustCompile(pattern).MatchString(text)
	})
}

// container is a part of what `docker inspect` says.
type container struct {
	State struct {
		Running bool
		Health  struct{ Status string }
	}
	Config struct {
		Env    []string
		Labels map[string]string
	}
	HostConfig struct {
		ReadonlyRootfs bool
		RestartPolicy  struct{ Name string }
		LogConfig      struct{ Config map[string]string }
	}
	Mounts          []struct{ Name string }
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress string }
	}
}

func containerName(service string) string { return "waygate-" + service + "-1" }

func (s *stack) inspect(t *testing.T, service string) container {
	t.Helper()
	var found []container
	check(t, json.Unmarshal([]byte(s.docker(t, "inspect", containerName(service))), &found))
	return found[0]
}

var credentialsPattern = regexp.MustCompile(`(?s)\nUid:\t(\d+).*\nGid:\t(\d+).*\nCapPrm:\t(\w+)`)

// runsAs checks who a service's main process is, and that it has no privileges.
func (s *stack) runsAs(t *testing.T, service, want string) {
	t.Helper()
	pid := strings.TrimSpace(s.docker(t, "inspect", "--format", "{{.State.Pid}}", containerName(service)))
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/root/proc/%s/status", s.pid, pid))
	check(t, err)
	match := credentialsPattern.FindStringSubmatch(string(status))
	if user := match[1] + ":" + match[2]; user != want || strings.Trim(match[3], "0") != "" {
		t.Errorf("%s runs as %s with capabilities %s; want %s with none", service, user, match[3], want)
	}
}
