package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
)

// homelab is the services of docker-compose.yml as processes, with simulated games
// and Prometheus. A second Minecraft server's agent has no tokens to spend.
type homelab struct {
	chatSite
	prometheus    *prometheus
	runeLite      *osrs.Plugin
	link          *harness.Program
	creative      *minecraft.Server
	creativeAgent *harness.Program
	runner        avatarSite
}

func startHomelab(t *testing.T) *homelab {
	p := newPrometheus(t)
	web, err := osrsweb.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(web.Close)
	runeLite, linkSettings := startRuneLite(t)
	lab := &homelab{chatSite: newChatSite(t, model.Obedient), prometheus: p, runeLite: runeLite, creative: startMinecraft(t, "Efe")}
	if err := errors.Join(lab.game.KeepTerrain(), lab.creative.KeepTerrain()); err != nil {
		t.Fatal(err)
	}

	lab.with(p.standIn("hub")).Hub()
	for _, service := range []string{"mcp-front", "osrs-state", "mc-rcon", "mc-chat-agent"} {
		lab.joined(service).with(web.Settings()).with(p.standIn(service)).Start(service)
	}
	lab.link = lab.joined("osrs-link").with(linkSettings).Start("osrs-link")

	startCreative := func(service string) *harness.Program {
		addr := testenv.FreeAddr(t)
		p.write("targets/"+service+".yml", fmt.Sprintf("- targets: [%q]", addr))
		own := map[string]string{"WAYGATE_METRICS_ADDR": addr, "AI_DAILY_TOKENS": "1"}
		return lab.joined(service, "--instance", "creative").with(lab.creative.Settings()).with(own).Start(service)
	}
	startCreative("mc-rcon")
	lab.creativeAgent = startCreative("mc-chat-agent")
	lab.startRunner()
	p.start(lab.site)
	return lab
}

// playOSRS logs in with crops to collect, opens the bank, and gains XP after a scrape.
func (lab *homelab) playOSRS() {
	player, yesterday := osrs.NewPlayer("Zezima"), time.Now().AddDate(0, 0, -1)
	player.Patches = []osrs.Patch{{Region: "Falador", Type: "HERB", Group: "HERB", Produce: "Ranarr", State: "HARVESTABLE", VisitedAt: yesterday}}
	player.BirdHouses = []osrs.BirdHouse{{Space: "Mushroom Meadow (North)", State: "SEEDED", VisitedAt: yesterday}}
	lab.runeLite.Login(player)
	lab.runeLite.OpenBank()
	lab.waitForRoute("/osrs/bank", "Abyssal whip")
	lab.waitForCall("Abyssal whip", "osrs_bank_snapshot") // on a starved machine, the spoke can seem offline just after a first login
	lab.prometheus.waitFor(`waygate_osrs_xp{skill="fishing"}`)
	lab.runeLite.Play(func(p *osrs.Player) { p.XP["Fishing"] += 1234 })
	lab.prometheus.waitFor(`delta(waygate_osrs_xp{skill="fishing"}[1h]) > 0`)
}

func TestEveryPanelAndAlertHasDataFromAWorkingWaygate(t *testing.T) {
	lab := startHomelab(t)
	p := lab.prometheus
	const allReady = `count(waygate_spoke_state{state="ready"}) == 6 and count(up == 1) == 8`
	p.waitForAlerts(allReady)
	lab.startAvatar()

	// Each call and question comes once, and must still be seen.
	p.waitFor(`waygate_front_calls_total{tool="run_command", outcome="ok"} == 0`)
	p.waitFor(`count(waygate_chat_questions_total{outcome="answered"} == 0) == 2`)
	lab.Waygate("call", "mc_run_command", "command=list", "instance=default")
	lab.Fails([]string{"invalid_arguments"}, "waygate", "call", "mc_run_command", "command=list")
	p.waitFor(`count(increase(waygate_front_calls_total{tool="run_command"}[1h]) > 0) == 2`)
	lab.playOSRS()
	lab.ask("Sam", `ai call run_command {"command":"op Sam"}`, "forbidden")
	p.waitForAlerts(`waygate_chat_refusals_total{reason="role"} == 1`)

	lab.creative.Chat("Efe", "ai hello")
	p.waitFor(`ALERTS{alertname="WaygateTokenBudgetSpent", game_instance="creative", alertstate="firing"}`)
	lab.creativeAgent.Stop()
	broken := []string{"WaygateTokenBudgetSpent", "WaygateProcessDown", "WaygateSpokeDown"}
	p.waitForAlerts("up", broken...)
	p.waitFor(`waygate_rsbot_turns_total{outcome="played"} > 0`)
	p.waitFor(`waygate_rsbot_xp_total > 0`)
	p.waitFor(`count(waygate_mc_deaths_total == 0) == 2`)
	lab.game.Die("Alex", "drowned")
	lab.creative.Die("Efe", "drowned")
	p.waitForPanels(func(title string) bool { return title != "Auto-pause" })
	checkMetricsReference(t, p)

	// A paused server has no players to show, so its panel has a turn of its own.
	check(t, lab.game.Pause(0))
	p.waitForPanels(func(title string) bool { return title == "Auto-pause" })
	lab.game.Resume()

	// Of the games that now go away, only the OSRS client is not missed.
	lab.runeLite.Close()
	lab.link.Stop()
	lab.game.Stop()
	lab.runner.world.Close()
	const gone = `waygate_osrs_links == 0 and on () waygate_spoke_state{state="degraded", game="mc"}`
	p.waitForAlerts(gone, append(broken, "WaygateGameUnreachable", "WaygateAvatarsHeldUp")...)
	checkAlertsReadRealMetrics(t, p)
}

// checkAlertsReadRealMetrics covers the rules whose conditions no test here brings about.
func checkAlertsReadRealMetrics(t *testing.T, p *prometheus) {
	selectors := regexp.MustCompile(`waygate_\w+({[^}]*})?`)
	for _, rule := range p.rules() {
		for _, selector := range selectors.FindAllString(rule.Query, -1) {
			if len(p.now("last_over_time("+selector+"[1h])")) == 0 {
				t.Errorf("%s reads %s, which nothing exports", rule.Name, selector)
			}
		}
	}
}

func checkMetricsReference(t *testing.T, p *prometheus) {
	var metadata map[string]any
	p.api("metadata", nil, &metadata)
	exported := slices.DeleteFunc(slices.Sorted(maps.Keys(metadata)), func(name string) bool { return !strings.HasPrefix(name, "waygate_") })
	documented := regexp.MustCompile(`waygate_\w+[a-z]\b`).FindAllString(readText(t, "../docs/reference/metrics.md"), -1)
	slices.Sort(documented)
	if diff := cmp.Diff(exported, slices.Compact(documented)); diff != "" {
		t.Errorf("docs/reference/metrics.md (-exported +documented):\n%s", diff)
	}
}

// It scrapes `waygate up` as docs/guides/monitoring.md says to.
func TestNothingAlertsForAGameThatIsNotSetUpOrIsClosed(t *testing.T) {
	p := newPrometheus(t)
	runeLite, linkSettings := startRuneLite(t)
	s := newSite(t).with(linkSettings)
	s.Up()
	unused := s.joined("mc-rcon", "--instance", "unused").Start("mc-rcon")

	p.write("waygate.token", s.Waygate("token", "create", "prometheus", "--role", "read", "--game", "hub")+"\n")
	if status, _ := s.Get("/metrics"); status != http.StatusUnauthorized {
		t.Errorf("/metrics without a token gave %d", status)
	}
	example := regexp.MustCompile("(?s)```yaml\n(scrape_configs:.*?)```").FindStringSubmatch(readText(t, "../docs/guides/monitoring.md"))[1]
	p.write("prometheus.yml", "global: {scrape_interval: 1s}\nrule_files: [alerts.yml]\n"+example)
	p.configure("127.0.0.1:8770", s.Env["WAYGATE_ADDR"])
	p.start(s)

	p.waitFor(`waygate_hub_store_limit_bytes > 0`)
	p.waitForAlerts(`count(waygate_spoke_state{state="needs_setup", service=~"mc-rcon|osrs-state"}) == 3`)
	unused.Stop()
	p.waitForAlerts(`count(waygate_spoke_state{service="mc-rcon", state="needs_setup"}) == 1`)

	runeLite.Login(osrs.NewPlayer("Zezima"))
	p.waitForAlerts(`waygate_osrs_online == 1`)
	runeLite.Close()
	p.waitForAlerts(`waygate_osrs_online == 0`)
}
