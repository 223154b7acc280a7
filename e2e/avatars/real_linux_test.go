package avatars

import (
	"bytes"
	"cmp"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/testenv"
)

const (
	// chop cuts one log. An action can fail while game clients swap, so it tries again.
	chop = `const xp = () => sdk.getSkill("Woodcutting").experience;
for (const before = xp(); xp() === before; await Bun.sleep(400)) await bot.chopTree().catch(console.log);
console.log("Woodcutting XP: " + xp());`

	chopScript = `// Cuts one log.
import { runScript } from "../../sdk/runner";
await runScript(async ({ bot, sdk }) => {
` + chop + `
});`
)

// realSite follows docs/guides/avatars.md on a copy of the rs-sdk in RSSDK_DIR, until alder
// has left the tutorial. It reports false in the process that only waits for that.
func realSite(t *testing.T, engine string, programs ...string) (s site, m *mind, waygate *harness.Program, ok bool) {
	installed := os.Getenv("RSSDK_DIR")
	if installed == "" {
		t.Skip("set RSSDK_DIR to test against a real rs-sdk")
	}
	if !testenv.OwnNetwork(t) {
		return s, nil, nil, false
	}
	s = newSite(t, programs...)
	m = newMind(s)
	must(0, rssdk.CopyReal(s.Env["RSSDK_DIR"], installed, testenv.Program(t, "bun")))
	t.Log(s.Waygate("doctor"))
	waygate = s.up()
	s.setKey("operator", model.Key)
	s.Waygate("call", "rsbot_create_avatar", "avatar=alder", "engine="+engine, "direction=Train Woodcutting, then sell the logs.")
	s.Waygate("call", "rsbot_start_avatar", "avatar=alder")

	m.prompted("Choose a new goal", "Train Woodcutting")
	harness.Contains(t, m.Text(), "bot.skipTutorial()", "## Waygate")
	skipped := m.execute(`return await bot.skipTutorial()`)
	harness.Contains(t, skipped, `"success": true`)
	return s, m, waygate, true
}

// gained returns the XP that a tool's result reports, which must be more than before.
func gained(t *testing.T, before int, result string) int {
	t.Helper()
	found := regexp.MustCompile(`Woodcutting XP: (\d+)`).FindStringSubmatch(result)
	if found == nil || must(strconv.Atoi(found[1])) <= before {
		t.Fatalf("want more than %d XP in:\n%s", before, result)
	}
	t.Log(found[0])
	return must(strconv.Atoi(found[1]))
}

func TestRealAvatarPlaysAndResumes(t *testing.T) {
	for engine, program := range map[string]string{"opencode": "opencode", "claude-code": "claude"} {
		t.Run(engine, func(t *testing.T) {
			if s, m, waygate, ok := realSite(t, engine, program); ok {
				playAndResume(t, s, m, waygate)
			}
		})
	}
}

func playAndResume(t *testing.T, s site, m *mind, waygate *harness.Program) {
	xp := gained(t, 0, m.execute(chop))
	xp = gained(t, xp, m.shell("cat > bots/alder/chop.ts <<'END'\n"+chopScript+"\nEND\nbun bots/alder/chop.ts"))
	state := m.shell("bun sdk/cli.ts alder")
	t.Log(state)
	harness.Contains(t, state, "Woodcutting", "Logs")
	m.Say("GOAL: Fill the pack with logs\nSTATUS: continue")
	m.prompted("Continue with your goal: Fill the pack with logs")
	if found := warnings(waygate); len(found) > 0 {
		t.Errorf("a fresh start warned: %q", found)
	}

	killed := time.Now()
	killAlone(t, waygate)
	t.Logf("no process was left after %v", time.Since(killed))
	waygate = s.up()
	m.prompted("Continue with your goal: Fill the pack with logs")
	t.Logf("the next turn began %v after the kill", time.Since(killed))
	harness.Contains(t, m.Text(), fmt.Sprint("Woodcutting XP: ", xp)) // the session remembers
	harness.Contains(t, m.execute(`return "kept " + sdk.getSkill("Woodcutting").experience`), fmt.Sprint("kept ", xp))
	xp = gained(t, xp, m.shell("bun bots/alder/chop.ts"))
	t.Log(s.Waygate("doctor"))

	s.Waygate("call", "rsbot_stop_avatar", "avatar=alder")
	t.Log(s.awaitState("alder", "stopped"))
	// Only a logout makes the engine save this soon.
	t.Log(s.await(fmt.Sprintf(`"xp": %d`, xp), "rsbot_hiscores", "skill=Woodcutting"))
	if status := waygate.Stop(); status != 0 {
		t.Errorf("waygate exited with %d", status)
	}
	t.Log(waygate.Log())
}

// With SCREENSHOTS set to a folder, this leaves pictures there.
func TestRealBotclientIsWatchedWhileTheAgentPlays(t *testing.T) {
	s, m, waygate, ok := realSite(t, "claude-code", "claude", "chromium", "ffmpeg")
	if !ok {
		return
	}
	xp := gained(t, 0, m.execute(chop))
	m.Say("There are trees by the castle.\nGOAL: Fill the pack with logs\nSTATUS: continue")
	m.prompted("Continue")
	b := harness.OpenChromium(t, s.portal())
	b.Load(200, navigate(s.Waygate("avatars", "invite", "operator", "--operator")))
	b.Load(200, harness.Click("#invite button"))
	b.Load(200, navigate(s.portal()+"/avatars/alder"))

	asked := time.Now()
	b.Do(harness.Click("#watch"))
	for !playing(b) {
		xp = playOn(t, m, xp, asked)
	}
	t.Logf("the video played within %v", time.Since(asked))
	xp = playOn(t, m, xp, asked)
	awaitFrames(b)
	dir := cmp.Or(os.Getenv("SCREENSHOTS"), t.TempDir())
	s.Waygate("call", "rsbot_avatar_screenshot", "avatar=alder", "--png", filepath.Join(dir, "game.png"))
	if picture := must(png.Decode(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, "game.png")))))); picture.Bounds().Dx() < 700 {
		t.Errorf("the screenshot is %v", picture.Bounds())
	}
	for name, size := range map[string][2]int64{"desktop": {1200, 900}, "phone": {390, 900}} {
		b.Emulate(size[0], size[1], "light")
		awaitFrames(b)
		must(0, os.WriteFile(filepath.Join(dir, name+".png"), must(chromedp.Run(b.Ctx, chromedp.CaptureScreenshot())), 0o644))
	}

	b.Load(200, navigate(s.portal()+"/"))
	left := time.Now()
	for running(waygate, "chromium") > 0 {
		xp = playOn(t, m, xp, left)
	}
	t.Logf("the browser had ended within %v", time.Since(left))
	playOn(t, m, xp, left)
	t.Log(s.Waygate("call", "rsbot_avatar_log", "avatar=alder"))
	if found := warnings(waygate); len(found) > 0 {
		t.Errorf("the runner warned: %q", found)
	}
}

// playOn cuts another log, and drops it so that the pack never fills.
func playOn(t *testing.T, m *mind, xp int, since time.Time) int {
	t.Helper()
	if time.Since(since) > 2*harness.Patience {
		t.Fatal("the game clients did not swap")
	}
	return gained(t, xp, m.execute(chop+"\n"+`await sdk.sendDropItem(sdk.findInventoryItem(/^logs$/i).slot).catch(console.log);`))
}
