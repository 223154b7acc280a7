package chaos

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The parts that lanes need and faults break. The others are named after a Minecraft server or a number.
const (
	hub       = "hub"
	chatAgent = "mc-chat-agent"
	osrsState = "osrs-state"
	osrsLink  = "osrs-link"
	runeLite  = "runelite"
	survival  = "survival"
	creative  = "creative"
)

func rconOf(server string) string { return "mc-rcon-" + server }

// site is one installation, with every service in its own process.
type site struct {
	t *testing.T
	*recorder
	games
	avatars *avatars // nil in a site without them

	// data holds each program's data folder.
	data     string
	lastPort int
	// hubs is the embedded hub, or the nodes of a cluster, with their addresses.
	hubs     []*process
	hubAddrs []string
	fronts   []front
	spokes   []*process
	// operator is the settings of the waygate command.
	operator map[string]string
	// login returns a NATS_URL, whose address is then replaced.
	login func(service, instance string) string
	token string
	wire  *wireCaller
}

type front struct {
	*process
	url string
}

func newSite(t *testing.T, data string) *site {
	s := &site{t: t, recorder: newRecorder(), data: data, lastPort: 2000}
	s.operator = map[string]string{"WAYGATE_DATA": filepath.Join(data, hub)}
	return s
}

// newAddr can count, because the test has a network of its own.
func (s *site) newAddr() string {
	s.lastPort++
	return fmt.Sprintf("127.0.0.1:%d", s.lastPort)
}

func (s *site) environment(settings map[string]string) (env []string) {
	all := map[string]string{
		"PATH": "/usr/bin:/bin", "HOME": s.data, "GORACE": "atexit_sleep_ms=0 halt_on_error=1",
		"OSRS_PRICES_URL": "off", "OSRS_QUESTS_URL": "off", "OSRS_WOM_URL": "off", "OSRS_HISCORES_URL": "off",
		"OSRS_COMBAT_URL": "off", "OSRS_WIKI_URL": "off",
	}
	maps.Copy(all, settings)
	for name, value := range all {
		env = append(env, name+"="+value)
	}
	return env
}

func (s *site) newProcess(name string, settings map[string]string, command ...string) *process {
	p := &process{t: s.t, name: name, command: command, dir: s.t.TempDir(), metrics: s.newAddr()}
	p.env = append(s.environment(settings), "WAYGATE_DATA="+filepath.Join(s.data, name), "WAYGATE_METRICS_ADDR="+p.metrics)
	s.t.Cleanup(p.finish)
	return p
}

// waygate runs a command, and returns its standard output.
func (s *site) waygate(ctx context.Context, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, built("waygate"), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.data, s.environment(s.operator), &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("waygate %s: %w: %s", args[0], err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s *site) mustRun(args ...string) string {
	s.t.Helper()
	out, err := s.waygate(s.t.Context(), args...)
	must(s.t, err)
	return out
}

// startHub starts the embedded hub.
func (s *site) startHub() {
	addr := s.newAddr()
	p := s.newProcess(hub, map[string]string{"WAYGATE_HUB_ADDR": addr}, built("waygate"), "hub")
	p.start()
	s.hubs, s.hubAddrs = []*process{p}, []string{addr}
	eventually(s.t, "the hub is up", func() bool { return s.status("http://"+p.metrics+"/readyz", "") == http.StatusOK })
	s.login = func(service, instance string) string { return s.mustRun("join", service, "--instance", instance) }
	s.operator["WAYGATE_URL"] = "http://" + s.newAddr() // keeps a command from starting a hub of its own
}

// natsURL returns a login that reaches each hub at the address that via gives for it.
func (s *site) natsURL(service, instance string, via func(addr string) string) string {
	login, err := url.Parse(s.login(service, instance))
	must(s.t, err)
	var urls []string
	for _, addr := range s.hubAddrs {
		login.Host = via(addr)
		urls = append(urls, login.String())
	}
	return strings.Join(urls, ",")
}

func (s *site) startService(name, service, instance string, settings map[string]string) *process {
	way := newNetwork(s.t)
	p := s.newProcess(name, settings, built(service))
	p.network, p.env = way, append(p.env, "NATS_URL="+s.natsURL(service, instance, way.to))
	p.start()
	return p
}

// startServices starts the games, their spokes and some fronts.
func (s *site) startServices(fronts int) {
	s.startGames()
	for i := range fronts {
		addr := s.newAddr()
		p := s.startService(fmt.Sprintf("mcp-front-%d", i+1), "mcp-front", "default", map[string]string{"WAYGATE_ADDR": addr})
		s.fronts = append(s.fronts, front{p, "http://" + addr})
	}
	agent := s.model.Settings()
	maps.Copy(agent, map[string]string{"AI_QUESTIONS_PER_MINUTE": "0", "AI_DAILY_TOKENS": "0", "AI_MAX_CONTEXT": "2"})
	s.spokes = []*process{
		s.startService(rconOf(survival), "mc-rcon", survival, s.minecraft[survival].settings),
		s.startService(rconOf(creative), "mc-rcon", creative, s.minecraft[creative].settings),
		s.startService(chatAgent, chatAgent, survival, agent),
		s.startService(osrsState, osrsState, "default", nil),
		s.startService(osrsLink, osrsLink, "default", map[string]string{
			"RUNELITE_BRIDGE_PORT": fmt.Sprint(s.runeLite.Port()), "OSRS_POLL_INTERVAL": "500ms",
		}),
	}
	s.wire = s.newWireCaller()
	s.waitForFronts()
	eventually(s.t, "a token is made", func() bool {
		var err error
		s.token, err = s.waygate(s.t.Context(), "token", "create", fmt.Sprint("admin", lastID.Add(1)), "--role", "admin")
		return err == nil
	})
}

func (s *site) waitForFronts() {
	for _, f := range s.fronts {
		eventually(s.t, f.name+" is ready", func() bool { return s.status(f.url+"/readyz", "") == http.StatusOK })
	}
}

// services returns the fronts and the spokes.
func (s *site) services() (all []*process) {
	for _, f := range s.fronts {
		all = append(all, f.process)
	}
	return append(all, s.spokes...)
}

// processes returns all that can be killed.
func (s *site) processes() []*process {
	all := slices.Concat(s.hubs, s.services())
	if s.avatars != nil {
		all = append(all, s.avatars.database)
	}
	return all
}

func (s *site) process(name string) *process {
	all := s.processes()
	return all[slices.IndexFunc(all, func(p *process) bool { return p.name == name })]
}

// status returns a route's HTTP status, or 0 if nothing answers.
func (s *site) status(url, token string) int {
	response, err := httpClient(token, 30*time.Second).Get(url)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

// path is in the data folder of a process.
func (s *site) path(process string, names ...string) string {
	return filepath.Join(s.data, process, filepath.Join(names...))
}
