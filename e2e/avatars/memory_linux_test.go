package avatars

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/rssdk"
	"github.com/waygate/waygate/internal/testenv"
)

// container is a memory cgroup below the test's own. Like Docker's, it has a limit and is not delegated.
type container string

func newContainer(t testing.TB, megabytes int) container {
	own := regexp.MustCompile(`:memory:(.*)`).FindSubmatch(must(os.ReadFile("/proc/self/cgroup")))
	if own == nil {
		t.Skip("the test makes its container with version 1 of the memory cgroup")
	}
	dir, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup/memory", string(own[1])), "waygate-test-") //nolint:usetesting // a cgroup is made only here
	if err != nil {
		t.Skip("cannot make a memory cgroup:", err)
	}
	t.Cleanup(func() {
		testenv.Eventually(t, "the cgroup is empty", func() bool { return !errors.Is(os.Remove(dir), syscall.EBUSY) })
	})
	must(0, os.WriteFile(filepath.Join(dir, "memory.limit_in_bytes"), fmt.Append(nil, megabytes<<20), 0))
	return container(dir)
}

// up is site.up inside the container.
func (c container) up(s site) *harness.Program {
	p := s.Start("/bin/sh", "-c", `echo $$ > "$0/cgroup.procs" && exec "$1" up`, string(c), filepath.Join(harness.BinDir, "waygate"))
	p.WaitFor("is running")
	s.await(`"avatars"`, "rsbot_list_avatars")
	return p
}

// figure returns a number from one of the cgroup's files, after a label.
func (c container) figure(file, label string) int {
	text := must(os.ReadFile(filepath.Join(string(c), file)))
	return must(strconv.Atoi(string(regexp.MustCompile(`(?m)^` + label + ` ?(\d+)`).FindSubmatch(text)[1])))
}

// awaitShortage waits until a turn has been ended for memory, and that many avatars give memory as their reason to wait.
func (c container) awaitShortage(s site, avatars int) {
	var list string
	var ended bool
	defer func() {
		s.T.Logf("the kernel killed %d processes:\n%s", c.figure("memory.oom_control", "oom_kill"), list)
	}()
	slowly(s.T, "turns have been ended, and say why", func() bool {
		list = s.Waygate("call", "rsbot_list_avatars")
		ended = ended || strings.Contains(list, "ran short of memory")
		return ended && strings.Count(list, "short of memory") >= avatars
	})
}

func (s site) startAvatars(count int) (names []string) {
	for i := range count {
		name := fmt.Sprint("alder", i)
		s.Waygate("call", "rsbot_create_avatar", "avatar="+name, "engine=claude-code")
		s.Waygate("call", "rsbot_start_avatar", "avatar="+name)
		names = append(names, name)
	}
	return names
}

// watchHost notes the processes outside the sandboxes: the runner, the database, the game
// clients and a supervised world. The function returned fails the test if any has ended since.
func watchHost(t *testing.T, waygate *harness.Program) (check func()) {
	host := slices.DeleteFunc(descendants(waygate), func(p procfs.ProcStat) bool {
		score, _ := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.PID))
		title, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
		// PostgreSQL's workers come and go, but it restarts its checkpointer only when one has been killed.
		isWorker := bytes.HasPrefix(title, []byte("postgres: ")) && !bytes.Contains(title, []byte("checkpointer"))
		return string(score) == "1000\n" || len(title) == 0 || isWorker
	})
	if !slices.ContainsFunc(host, func(p procfs.ProcStat) bool { return p.Comm == "postgres" }) {
		t.Fatalf("the database should be among %+v", host)
	}
	return func() {
		for _, p := range host {
			if !alive(p) {
				t.Errorf("%s (%d) has not survived", p.Comm, p.PID)
			}
		}
	}
}

// greedyEngine waits for the model, and then takes nearly all that one sandbox may have.
const greedyEngine = `#!/usr/bin/env bun
await fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", {
  method: "POST", headers: { "anthropic-version": "2023-06-01" },
  body: JSON.stringify({ model: process.env.CLAUDE_CODE_SUBAGENT_MODEL, max_tokens: 9, messages: [{ role: "user", content: "May I?" }] }),
});
globalThis.held = Array.from({ length: 14 }, () => Buffer.alloc(100 << 20, 1));
await Bun.sleep(600_000);`

func TestTheHostSurvivesSandboxesThatAllGrowAtOnce(t *testing.T) {
	const avatars = 5 // The container has room for the usual turns of four, but for only one at its limit.
	box, s := newContainer(t, 2700), newSite(t)
	world := s.simulate(0)
	grow := make(chan struct{})
	provider := must(model.Start(func(ctx context.Context, _ model.Request) model.Reply {
		select {
		case <-grow:
		case <-ctx.Done():
		}
		return model.Say("Go.")
	}))
	t.Cleanup(provider.Stop)
	must(0, os.WriteFile(filepath.Join(filepath.SplitList(s.Env["PATH"])[0], "claude"), []byte(greedyEngine), 0o755))
	s = s.with(map[string]string{"RSBOT_ANTHROPIC_URL": provider.URL(), "RSBOT_AVATARS_PER_OWNER": fmt.Sprint(avatars), "RSBOT_TURN_PAUSE": "1h"})
	waygate := box.up(s)
	s.setKey("operator", model.Key)
	names := s.startAvatars(avatars)
	slowly(t, "all have logged in", func() bool {
		return !slices.ContainsFunc(names, func(name string) bool { return world.Presence(name).ClientID == "" })
	})
	s.await("the runner is short of memory", "rsbot_list_avatars")
	slowly(t, "three turns are about to grow", func() bool { return len(provider.Requests()) >= 3 })
	checkHost := watchHost(t, waygate)

	close(grow)
	box.awaitShortage(s, avatars-1)
	checkHost()
	for _, name := range names {
		if log := s.Waygate("call", "rsbot_avatar_log", "avatar="+name); strings.Contains(log, "Not in the game") || world.Presence(name).ClientID == "" {
			t.Errorf("%s lost its game client:\n%s", name, log)
		}
	}
}

// TestRealTenAvatarsFitIn8GB is the measurement in docs/guides/avatars.md. It then has every
// avatar go for its limit, beside a real world.
func TestRealTenAvatarsFitIn8GB(t *testing.T) {
	const avatars, turnsEach, longestWait = 10, 3, 10 * time.Second
	installed := os.Getenv("RSSDK_DIR")
	if installed == "" {
		t.Skip("set RSSDK_DIR to test against a real rs-sdk")
	}
	if !testenv.OwnNetwork(t) {
		return
	}
	// A machine with 8 GB has about this much left beside its kernel and its system's own programs.
	box, s := newContainer(t, 7400), newSite(t, "claude")
	must(0, rssdk.CopyReal(s.Env["RSSDK_DIR"], installed, testenv.Program(t, "bun")))
	// The walks make rs-sdk load its pathfinder, which is most of a turn's memory.
	const playAMinute = `const end = Date.now() + 60_000; await bot.skipTutorial().catch(() => {});
await bot.walkTo(3232, 3230); await bot.walkTo(3222, 3245);
while (Date.now() < end) { await Promise.race([bot.chopTree().catch(() => {}), Bun.sleep(end - Date.now())]); await Bun.sleep(400); }
return "Woodcutting XP: " + sdk.getSkill("Woodcutting").experience;`
	const goForTheLimit = `globalThis.held = Array.from({ length: 9 }, () => Buffer.alloc(100 << 20, 1)); await Bun.sleep(100_000);`
	var code atomic.Value
	code.Store(playAMinute)
	provider := must(model.Start(func(ctx context.Context, request model.Request) model.Reply {
		name := regexp.MustCompile("You play the bot `(\\w+)`").FindStringSubmatch(request.Text())[1]
		return model.Woodcutter(name, code.Load().(string))(ctx, request)
	}))
	t.Cleanup(provider.Stop)
	s = s.with(map[string]string{"RSBOT_ANTHROPIC_URL": provider.URL(), "RSBOT_AVATARS_PER_OWNER": fmt.Sprint(avatars), "RSBOT_TURN_PAUSE": "5s"})
	waygate := box.up(s)
	s.setKey("operator", model.Key)
	s.Waygate("avatars", "budget", "operator", "1000")
	names := s.startAvatars(avatars)

	peak, mostTurns := 0, 0
	for _, name := range names {
		for limit := time.Now().Add(8 * time.Minute); ; time.Sleep(2 * time.Second) {
			peak = max(peak, box.figure("memory.stat", "total_rss")+box.figure("memory.stat", "total_shmem"))
			mostTurns = max(mostTurns, running(waygate, "claude"))
			log := s.Waygate("call", "rsbot_avatar_log", "avatar="+name, "limit=100")
			if len(regexp.MustCompile(`Woodcutting XP: \d`).FindAllString(log, -1)) >= turnsEach {
				t.Log(name, regexp.MustCompile(`Woodcutting XP: \d+`).FindAllString(log, -1))
				break
			}
			if time.Now().After(limit) {
				t.Fatalf("%s has not played %d turns:\n%s", name, turnsEach, log)
			}
		}
	}
	var longest time.Duration
	waits := regexp.MustCompile(`waited for memory.* waited=(\S+)`).FindAllStringSubmatch(waygate.Log(), -1)
	for _, wait := range waits {
		longest = max(longest, must(time.ParseDuration(wait[1])))
	}
	t.Logf("%d turns waited for memory, the longest for %v; %d ran at once; the processes used at most %d MB", len(waits), longest, mostTurns, peak>>20)
	if mostTurns < avatars || longest > longestWait || box.figure("memory.oom_control", "oom_kill") > 0 || len(warnings(waygate)) > 0 {
		t.Errorf("the target is missed, or the runner warned: %q", warnings(waygate))
	}

	checkHost := watchHost(t, waygate)
	code.Store(goForTheLimit)
	box.awaitShortage(s, avatars/2)
	checkHost()
}
