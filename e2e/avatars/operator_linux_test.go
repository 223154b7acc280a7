package avatars

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/testenv"
)

func TestAnAvatarOutlivesKillsAndARestore(t *testing.T) {
	t.Parallel()
	s := newSite(t, "claude")
	world, m := s.simulate(200*time.Millisecond), newMind(s)
	waygate := s.up()
	s.setKey("ada", "\uFEFF"+model.Key+"\r\n")
	s.Waygate("call", "rsbot_create_avatar", "avatar=alder", "owner=ada", "engine=claude-code", "direction=Gather wood.")
	s.Waygate("call", "rsbot_start_avatar", "avatar=alder")
	m.prompted("Gather wood.")
	m.shell(`echo "Trees are tall." | tee -a bots/alder/lab_log.md`)
	harness.Contains(t, s.Waygate("avatars", "rotate-key"), "Sealed 2 secrets")
	m.Say("GOAL: Cut ten logs\nSTATUS: continue")
	m.prompted("Cut ten logs")
	s.Fails([]string{"runner"}, "waygate", "avatars", "import", s.export())
	if found := warnings(waygate); len(found) > 0 {
		t.Errorf("a fresh start warned: %q", found)
	}

	m.shell(`setsid sleep 600 >/dev/null 2>&1 &`)
	killAlone(t, waygate)
	waygate = s.up()
	m.prompted("Cut ten logs")
	harness.Contains(t, m.Text(), "Trees are tall.") // the session was resumed

	killDatabase(t, waygate)
	harness.Contains(t, m.execute(`return await bot.chopTree()`), "Chopped Tree")
	s.await("Chopped Tree", "rsbot_avatar_log", "avatar=alder")

	archive := filepath.Join(s.Dir, "backup.tar.gz")
	s.Waygate("backup", archive)
	if status := waygate.Stop(); status != 0 || world.Presence("alder").InWorld {
		t.Errorf("waygate exited with %d, and left %+v", status, world.Presence("alder"))
	}
	restored := s.with(map[string]string{"WAYGATE_DATA": filepath.Join(s.Dir, "restored")})
	restored.Waygate("restore", archive)
	restored.up()
	m.prompted("see where you left off", "Cut ten logs", "Gather wood.")
	harness.Contains(t, m.shell(`cat bots/alder/lab_log.md`), "Trees are tall.")
	harness.Contains(t, m.execute(`await bot.chopTree(); return sdk.getSkill("Woodcutting")`), "1250")
}

func (s site) export() string {
	s.T.Helper()
	dump := filepath.Join(s.T.TempDir(), "avatars.dump")
	s.Waygate("avatars", "export", dump)
	return dump
}

func killDatabase(t *testing.T, waygate *harness.Program) {
	t.Helper()
	all := descendants(waygate)
	server := all[slices.IndexFunc(all, func(process procfs.ProcStat) bool { return process.Comm == "postgres" })]
	must(0, syscall.Kill(server.PID, syscall.SIGKILL))
	testenv.Eventually(t, "the database has ended", func() bool { return !alive(server) })
}

func TestSuspensionEndsEveryTokenOfAnOwner(t *testing.T) {
	t.Parallel()
	s := newSite(t, "claude")
	s.simulate(0)
	s.up()
	s.setKey("ada", model.Key)
	// as returns a client on another machine, with a new token.
	as := func(owner string) *harness.Site {
		token := regexp.MustCompile(`wg_\S+`).FindString(s.Waygate("token", "create", owner, "--role", "write", "--owner", owner))
		return s.With(map[string]string{"WAYGATE_URL": s.URL(""), "WAYGATE_TOKEN": token, "WAYGATE_DATA": t.TempDir()})
	}
	ada, bob := as("ada"), as("bob")
	ada.Waygate("call", "rsbot_create_avatar", "avatar=alder")

	s.Waygate("avatars", "suspend", "ada")
	ada.Fails(nil, "waygate", "call", "rsbot_start_avatar", "avatar=alder")
	slowly(t, "ada's token is revoked", func() bool { return !strings.Contains(s.Waygate("token", "list"), "ada") })
	ada.Fails([]string{"token"}, "waygate", "call", "rsbot_hiscores") // While she had one, the refusal spoke of her suspension.
	bob.Waygate("call", "rsbot_hiscores")
	harness.Contains(t, s.await("avatars suspend", "hub_audit_log"), "avatars credential set", "token revoke")
}

func TestTheCommandsWorkWithWaygateStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t, "claude")
	s.simulate(0)
	s.setKey("ada", model.Key+"\r\n")
	s.Waygate("avatars", "budget", "ada", "12.50")
	harness.Contains(t, s.Waygate("avatars", "invite", "bob", "--operator"), s.portal()+"/invite#")
	s.Fails([]string{"nobody"}, "waygate", "avatars", "suspend", "nobody")
	s.Waygate("avatars", "suspend", "ada")
	dump := s.export()
	if strings.Contains(string(must(os.ReadFile(dump))), model.Key) {
		t.Error("the export has the key in the clear")
	}

	s.Waygate("avatars", "resume", "ada")
	s.Waygate("avatars", "rotate-key")
	s.Waygate("avatars", "credential", "remove", "ada", "anthropic")
	s.wantOwners("ada owner - $0.00 $12.50", "bob operator - $0.00 $5.00")
	s.Waygate("avatars", "import", dump)
	s.wantOwners("ada suspended anthropic $0.00 $12.50")
	harness.Contains(t, s.Waygate("doctor"), "the key file opens whatever it holds")
}

// wantOwners asks the runner's own program, which has the same commands.
func (s site) wantOwners(rows ...string) {
	s.T.Helper()
	table, failure, _ := s.Try("rsbot-runner", "avatars", "owners")
	harness.Contains(s.T, strings.Join(strings.Fields(table+failure), " "), rows...)
}
