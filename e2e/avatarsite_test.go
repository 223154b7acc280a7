package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/sim/rsworld"
	"github.com/waygate/waygate/internal/testenv"
)

// avatarSite can play avatars: it has Claude Code, a private database, a simulated world and a model.
type avatarSite struct {
	*site
	world *rsworld.World
}

func newAvatarSite(s *site, script model.Script) avatarSite {
	t := s.T
	bin, checkout, saves := t.TempDir(), t.TempDir(), t.TempDir()
	for _, program := range []string{"bwrap", "bun", "rg", "claude"} {
		check(t, os.Symlink(testenv.Program(t, program), filepath.Join(bin, program)))
	}
	if out, err := exec.Command(filepath.Join(bin, "bwrap"), "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, "a sandbox: %s", out)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) == 0 {
		testenv.Program(t, "initdb")
	}
	check(t, rssdk.Install(checkout))
	world, err := rsworld.Start(rsworld.Config{Tick: 200 * time.Millisecond, SavesDir: saves})
	check(t, err)
	t.Cleanup(world.Close)
	provider, err := model.Start(script)
	check(t, err)
	t.Cleanup(provider.Stop)
	return avatarSite{world: world, site: s.with(map[string]string{
		"PATH": bin + string(os.PathListSeparator) + s.Env["PATH"], "RSSDK_DIR": checkout, "RSBOT_ADDR": testenv.FreeAddr(t), "RSBOT_MCP_URL": s.URL("/mcp"),
		"RSBOT_WORLD_URL": world.Web(), "RSBOT_GATEWAY_URL": world.Gateway(), "RSBOT_SAVES_DIR": saves, "RSBOT_ANTHROPIC_URL": provider.URL(),
		"RSBOT_TURN_PAUSE": "10ms", "RSBOT_LEASE": "10m", "RSBOT_MAX_STREAMS": "0", "RSBOT_MEMORY_MB": "1024",
	})}
}

// storeCredential gives an owner the model's key, through a program that has the avatars command.
func (a avatarSite) storeCredential(program, owner string) {
	a.T.Helper()
	set := a.Command(program, "avatars", "credential", "set", owner, "anthropic")
	set.Stdin = strings.NewReader(model.Key)
	if out, err := set.CombinedOutput(); err != nil {
		a.T.Fatalf("%v\n%s", err, out)
	}
}
