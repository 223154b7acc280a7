//go:build linux

package compose

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/testenv"
)

// services are what `docker compose up` leaves running, with their users and secrets.
var services = map[string]struct{ user, secret string }{
	"hub":           {"1000:1000", "hub"},
	"mcp-front":     {"1000:1000", "mcp-front-login"},
	"osrs-state":    {"1000:1000", "osrs-state-login"},
	"mc-rcon":       {"1000:1000", "mc-rcon-login"},
	"mc-chat-agent": {"1000:1000", "mc-chat-agent-login"},
	"prometheus":    {"65534:65534", ""},
	"grafana":       {"472:0", "grafana-password"},
}

// TestCompose follows one installation through its life, so each step needs those before it.
func TestCompose(t *testing.T) {
	s := newStack(t)
	steps := []struct {
		name string
		run  func(*testing.T)
	}{
		{"first start", s.firstStart},
		{"confinement", s.confinement},
		{"command line", s.commandLine},
		{"approval and notification", s.approvalAndNotification},
		{"an app signs in", s.appSignsIn},
		{"down and up", s.downAndUp},
		{"backup and restore", s.backupAndRestore},
		{"RuneLite's folder", s.runeLitesFolder},
		{"server on the host", s.serverOnTheHost},
		{"files of root's", s.filesOfRoot},
		{"snapshots", s.snapshots},
		{"itzg container with a folder", s.containerWithAFolder},
		{"itzg container with a volume, and a second server", s.containerAndSecondServer},
		{"minecraft profile", s.minecraftProfile},
		{"rsbot profile without rs-sdk", s.rsbotWithoutACheckout},
		{"rsbot profile with its own world", s.rsbotWithItsOwnWorld},
		{"rsbot profile with a turn", s.avatarTakesATurn},
		{"rsbot profile without an option", s.sandboxNeedsEachOption},
		{"rsbot profile restored", s.avatarsAreRestored},
		{"upgrade, and open to the LAN", s.upgradeAndOpen},
		{"demo", s.demo},
	}
	for _, step := range steps {
		if !t.Run(step.name, step.run) {
			stdout, stderr, _ := s.try(t, s.dir, nil, "docker-compose", "logs", "--tail", "25")
			t.Fatalf("the containers' logs:\n%s%s", stdout, stderr)
		}
	}
}

// spoke returns a pattern for one spoke in the result of hub_status.
func spoke(service, instance, state string) string {
	return fmt.Sprintf(`"instance":%q,"service":%q[^{}]*"state":%q`, instance, service, state)
}

func (s *stack) firstStart(t *testing.T) {
	s.compose(t, "up", "--detach", "--wait")
	s.token, s.grafanaPassword = s.secrets(t)
	s.waitForAnswer(t, "hub_status", `{}`, spoke("mc-rcon", "default", "needs_setup")+`[^{}]*Set MC_DIR`)
	s.waitForAnswer(t, "osrs_list_accounts", `{}`, `"accounts":\[\]`)
	s.waitForGrafana(t)
	s.waitForTargets(t, 5)
	s.waitForStatus(t, http.StatusUnauthorized, frontURL+"/mcp", "Authorization", "")

	logs := s.compose(t, "logs", "hub", "setup", "mcp-front", "osrs-state", "mc-rcon", "mc-chat-agent")
	for line := range strings.Lines(logs) {
		// On a busy machine, a service may rightly complain of waiting for the hub.
		if strings.Contains(line, "level=ERROR") || strings.Contains(line, "level=WARN") && !strings.Contains(line, "hub") {
			t.Errorf("games that are not set up should be quiet: %s", line)
		}
	}
	if strings.Contains(logs, s.token) || strings.Contains(logs, s.grafanaPassword) || strings.Contains(logs, "tls://") {
		t.Errorf("the logs hold a secret:\n%s", logs)
	}
}

func (s *stack) waitForTargets(t *testing.T, want int) {
	t.Helper()
	address := s.inspect(t, "prometheus").NetworkSettings.Networks["waygate_default"].IPAddress
	query := fmt.Sprintf("http://%s:9090/api/v1/query?query=%s", address, url.QueryEscape(fmt.Sprintf("sum(up) == %d", want)))
	testenv.Eventually(t, fmt.Sprintf("Prometheus has scraped %d services", want), func() bool {
		_, body := s.get(query, "", "")
		return strings.Contains(body, `"value":`)
	})
}

func (s *stack) confinement(t *testing.T) {
	secret := regexp.MustCompile(`^waygate_(hub|.*-(login|password|token))$`)
	for name, want := range services {
		s.runsAs(t, name, want.user)
		c := s.inspect(t, name)
		if host := c.HostConfig; c.State.Health.Status != "healthy" || !host.ReadonlyRootfs ||
			host.RestartPolicy.Name != "unless-stopped" || host.LogConfig.Config["max-size"] == "" {
			t.Errorf("%s should be healthy, read-only and restarted, with its log rotated: %+v %+v", name, c.State, host)
		}
		for _, mount := range c.Mounts {
			if secret.MatchString(mount.Name) && mount.Name != "waygate_"+want.secret {
				t.Errorf("%s sees the volume %s", name, mount.Name)
			}
		}
	}
	for _, port := range []string{"8770", "8772", "3000"} {
		if !s.listens(t, "127.0.0.1:"+port) || s.listens(t, lanAddr+":"+port) {
			t.Errorf("port %s should be open on loopback alone", port)
		}
	}
}

func (s *stack) listens(t *testing.T, addr string) bool {
	conn, err := s.dial(t.Context(), "tcp", addr)
	return err == nil && conn.Close() == nil
}

func (s *stack) commandLine(t *testing.T) {
	s.readToken = s.waygate(t, "token", "create", "reader", "--role", "read")
	if _, err := s.tryCall(t, frontURL, s.readToken, "hub_status", `{}`); err != nil {
		t.Errorf("a token from the CLI: %v", err)
	}
	harness.Contains(t, s.waygate(t, "call", "hub_status"), "osrs-state", "mc-chat-agent")
	harness.Contains(t, s.waygate(t, "join", "osrs-link"), "@127.0.0.1:8772/")
	harness.Contains(t, s.waygate(t, "doctor"), "ok    hub: running", "tools are listed")

	// Secrets are replaced as the docs say.
	s.waygate(t, "token", "revoke", "admin")
	s.waitForStatus(t, http.StatusUnauthorized, frontURL+"/metrics", "Authorization", "Bearer "+s.token)
	s.token, _ = s.secrets(t)

	s.waygate(t, "join", "--revoke", regexp.MustCompile(`osrs-state\.\S+`).FindString(s.waygate(t, "join", "--list")))
	s.compose(t, "up", "--detach", "--force-recreate", "osrs-state")
	s.waitForAnswer(t, "osrs_list_accounts", `{}`, `"accounts"`)
}

const (
	note        = "The village is north of spawn."
	privateNote = "My base is under the lake."
)

// hasItsData looks in each volume that a backup covers.
func (s *stack) hasItsData(t *testing.T) {
	t.Helper()
	s.waitForAnswer(t, "hub_audit_log", `{}`, `"tool":"remember"`)
	s.waitForAnswer(t, "mc_read_memory", `{}`, note)
	memory, err := s.tryCall(t, frontURL, s.readToken, "mc_read_memory", `{}`)
	check(t, err)
	harness.Contains(t, memory, privateNote)
}

func (s *stack) downAndUp(t *testing.T) {
	s.waitForAnswer(t, "mc_remember", `{"scope":"server","content":"`+note+`","shared":true}`, `"shared":true`)
	_, err := s.tryCall(t, frontURL, s.readToken, "mc_remember", `{"content":"`+privateNote+`"}`)
	check(t, err)
	users := s.waygate(t, "join", "--list")

	s.compose(t, "down")
	if left := s.docker(t, "ps", "--all", "--quiet", "--filter", "name=waygate"); left != "" {
		t.Fatalf("containers are left after down:\n%s", left)
	}
	s.up(t)

	s.hasItsData(t)
	s.waitForGrafana(t)
	if token, password := s.secrets(t); token != s.token || password != s.grafanaPassword {
		t.Error("the secrets changed")
	}
	if now := s.waygate(t, "join", "--list"); now != users {
		t.Errorf("the hub's users were:\n%s\nand are:\n%s", users, now)
	}
}

func (s *stack) backupAndRestore(t *testing.T) {
	archive := []byte(s.compose(t, "run", "--rm", "-T", "waygate", "backup", "-"))
	restore := []string{"run", "--rm", "-T", "restore", "-"}
	_, refusal, _ := s.try(t, s.dir, archive, "docker-compose", restore...)
	harness.Contains(t, refusal, "stop it with `docker compose down`")

	s.compose(t, "--profile", "commands", "down", "--volumes")
	if left := s.docker(t, "volume", "ls", "--quiet", "--filter", "name=waygate"); left != "" {
		t.Fatalf("this should be as a new machine, and has volumes:\n%s", left)
	}
	s.run(t, s.dir, archive, "docker-compose", restore...)
	s.up(t)

	s.hasItsData(t) // with the tokens from before
	s.waitForAnswer(t, "mc_remember", `{"content":"The memory can still be written.","shared":true}`, `"shared":true`)
	s.token, s.grafanaPassword = s.secrets(t)
	s.waitForGrafana(t)
	harness.Contains(t, s.waygate(t, "token", "list"), "admin ", "admin-2 ")
}

// upgradeAndOpen makes two changes at once, since each replaces the hub.
func (s *stack) upgradeAndOpen(t *testing.T) {
	s.configure(t, "WAYGATE_BIND="+lanAddr, "WAYGATE_PORT=18770", "WAYGATE_HUB_PORT=18772", "WAYGATE_HOSTS=waygate.example.org",
		"RCON_PASSWORD=rcon-secret", "ANTHROPIC_API_KEY=model-secret", "ANTHROPIC_BASE_URL=http://127.0.0.1:9", "WAYGATE_VERSION=v9.8.7")
	s.compose(t, "up", "--detach", "--build")
	lanURL := "http://" + lanAddr + ":18770"
	s.waitForStatus(t, http.StatusOK, lanURL+"/metrics", "Authorization", "Bearer "+s.token)
	s.waitForStatus(t, http.StatusOK, lanURL+"/healthz", "Host", "waygate.example.org")
	s.waitForStatus(t, http.StatusForbidden, lanURL+"/healthz", "Host", "other.example.org")
	s.waitForStatus(t, http.StatusOK, "http://"+lanAddr+":3000/api/health", "", "")

	s.url = lanURL
	for _, service := range []string{"mc-rcon", "mc-chat-agent", "osrs-state"} {
		s.waitForAnswer(t, "hub_status", `{}`, `"service":"`+service+`"[^{}]*"version":"v9.8.7"`)
	}
	s.waitForAnswer(t, "mc_read_memory", `{"instance":"default"}`, note)

	login := regexp.MustCompile(`tls://\S+@` + lanAddr + `:18772/\w+`).FindString(s.waygate(t, "join", "mc-rcon", "--instance", "far"))
	report, _, _ := s.try(t, "", nil, "docker", "run", "--rm", "--network", "host", "--env", "NATS_URL="+login, "waygate:local", "mc-rcon", "doctor")
	harness.Contains(t, report, "ok    hub: connected to tls://"+lanAddr)

	for secret, owner := range map[string]string{"RCON_PASSWORD=rcon-secret": "mc-rcon", "ANTHROPIC_API_KEY=model-secret": "mc-chat-agent"} {
		for name := range services {
			if has := slices.Contains(s.inspect(t, name).Config.Env, secret); has != (name == owner) {
				t.Errorf("%s has %s: %t", name, secret, has)
			}
		}
	}
}

func (s *stack) demo(t *testing.T) {
	s.compose(t, "down")
	s.compose(t, "up", "--detach", "demo")
	var welcome []string
	testenv.Eventually(t, "the demo prints how to connect", func() bool {
		welcome = regexp.MustCompile(`(http://\S+)/mcp .*Bearer (\w+)`).FindStringSubmatch(s.compose(t, "logs", "demo"))
		return welcome != nil
	})
	answer, err := s.tryCall(t, welcome[1], welcome[2], "mc_run_command", listCommand)
	check(t, err)
	harness.Contains(t, answer, "players online")
	s.runsAs(t, "demo", "1000:1000")
	if running := s.compose(t, "ps", "--services"); running != "demo\n" {
		t.Errorf("the demo should run alone, not with:\n%s", running)
	}
}
