package world

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
)

func (s *site) checkRefused(w *World, want ...string) {
	s.t.Helper()
	stop := s.run(w)
	awaited := s.await(w)
	err := stop()
	if err == nil || !errors.Is(awaited, err) {
		s.t.Fatalf("Run = %v, await = %v", err, awaited)
	}
	for _, words := range want {
		if !strings.Contains(err.Error(), words) || !strings.Contains(s.changes.String(), words) {
			s.t.Errorf("want %q in the error (%v) and the changes:\n%s", words, err, &s.changes)
		}
	}
}

func TestAWorldRunsOnLoopbackWhateverTheCheckoutSaysAndSavesAtItsEnd(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.loosen()
		w := s.newWorld()
		stop := s.runReady(w)
		s.checkListeners()
		must(t, Probe(t.Context(), Supervised))
		if n := len(s.processes("BANNED_USERNAME_WORDS=waygateprobe,rude")); n != 4 {
			t.Errorf("%d processes kept the operator's banned words, want 4", n)
		}
		if inherited := s.processes("WAYGATE_TEST_IN_OWN_NETWORK=" + t.Name()); len(inherited) > 0 {
			t.Errorf("the runner's environment reached %v", inherited)
		}
		for _, want := range []bool{false, true} { // the first password registers
			if refused, err := refusesWrongPassword(t.Context(), Supervised.Gateway, "alder"); refused != want || err != nil {
				t.Errorf("refused = %v, %v; want %v", refused, err, want)
			}
		}
		must(t, w.checkPasswords(t.Context()))
		s.chop()

		must(t, stop())
		if xp, accounts := s.savedWoodcutting(), s.accounts(); xp != 100 || accounts != "alder" {
			t.Errorf("saved %d XP, with accounts %q", xp, accounts)
		}
		if got := s.changes.String(); got != "true \nfalse the world has been stopped\n" {
			t.Errorf("changes:\n%s", got)
		}
		if err := s.await(w); !errors.Is(err, errStopped) {
			t.Errorf("await after the end = %v", err)
		}
	})
}

func TestAKilledRunnerLeavesSavedPlayersAndItsSuccessorWaits(t *testing.T) {
	withStandIn(t, func(s *site) {
		// The old engine is slow to log its players out, until the new world has met it.
		s.add("server/engine/src/app.ts", `
			process.prependListener("SIGTERM", () => { while (!require("fs").existsSync("met")) Bun.sleepSync(20); });`)
		kill := s.runElsewhere(time.Minute)
		s.chop()
		kill()

		w := s.newWorld()
		s.run(w)
		s.changes.await(t, "the previous world is still saving")
		s.add("server/engine/met", "")
		must(t, s.await(w))
		if xp, running := s.savedWoodcutting(), len(s.processes()); xp != 100 || running != 4 {
			t.Errorf("saved %d XP, and %d processes run", xp, running)
		}
	})
}

const hangOnSIGTERM = `process.prependListener("SIGTERM", () => Bun.sleepSync(600_000));`

func TestAHungEngineDoesNotOutliveAKilledRunner(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.add("server/engine/src/app.ts", hangOnSIGTERM)
		s.runElsewhere(200 * time.Millisecond)()
		testenv.Eventually(t, "every part has ended", func() bool { return len(s.processes()) == 0 })
	})
}

func TestAHungEngineDoesNotHoldUpAStop(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.add("server/engine/src/app.ts", hangOnSIGTERM)
		w := s.newWorld()
		w.timing.stop = 200 * time.Millisecond
		must(t, s.runReady(w)())
		s.log.await(t, `was killed" part=engine`)
	})
}

func TestCrashedPartsComeBack(t *testing.T) {
	withStandIn(t, func(s *site) {
		w := s.newWorld()
		stop := s.runReady(w)
		for _, name := range allServers {
			s.signal(name, os.Kill)
			s.changes.await(t, "false the "+name+" server ended (signal: killed)")
			must(t, s.await(w))
		}
		s.checkListeners()

		s.chop()
		s.signal(login, os.Kill)
		must(t, stop())
		if xp := s.savedWoodcutting(); xp != 100 {
			t.Errorf("saved %d XP when the login server crashed just before the stop", xp)
		}
	})
}

func TestAPartThatStopsAnsweringIsRestarted(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.add("server/engine/src/app.ts", `
			const json = Response.json;
			Response.json = (body) => (woodcutting.size > 0 ? new Response("broken") : json(body));`)
		w := s.newWorld()
		w.timing.recheck = 50 * time.Millisecond
		s.runReady(w)
		s.chop()
		s.changes.await(t, "the engine server stopped answering")
		must(t, s.await(w))
		if xp := s.savedWoodcutting(); xp != 100 {
			t.Errorf("saved %d XP", xp)
		}
	})
}

func TestAPartThatKeepsFailingBacksOffAndIsQuotedWithoutPasswords(t *testing.T) {
	withStandIn(t, func(s *site) {
		must(t, os.WriteFile(filepath.Join(s.checkout.Dir, "server/engine/src/friend.ts"),
			[]byte(`console.log("GET /bot?bot=alder&password=hunter2"); await import("left" + "-pad");`), 0o644))
		s.run(s.newWorld())
		s.log.await(t, "retry_in=80ms")
		s.changes.await(t, "the friend server ended (exit status 1)")
		log := s.log.String()
		if strings.Contains(log, "hunter2") || !strings.Contains(log, `retry_in=40ms output="GET /bot?bot=alder&password [hidden]`) {
			t.Error("the output is not quoted, or shows the password")
		}
		if !strings.Contains(log, "Cannot find package 'left-pad'") {
			t.Error("the missing package is not named")
		}
	})
}

func TestAListenerBeyondLoopbackStopsTheWorld(t *testing.T) {
	const listen = `Bun.serve({port: 9999, hostname: "0.0.0.0", fetch: () => new Response()});`
	for name, escape := range map[string]string{
		"thread":  `await new Promise((done) => (new Worker("./leak.ts").onmessage = done));`,
		"process": `await new Promise((ipc) => Bun.spawn([process.execPath, "leak.ts"], {ipc}));`,
	} {
		t.Run(name, func(t *testing.T) {
			withStandIn(t, func(s *site) {
				s.add("server/gateway/leak.ts", listen+`Bun.isMainThread ? process.send(1) : postMessage(1);`)
				path := filepath.Join(s.checkout.Dir, "server/gateway/gateway.ts")
				source, err := os.ReadFile(path)
				must(t, err)
				must(t, os.WriteFile(path, append([]byte(escape), source...), 0o644))
				s.checkRefused(s.newWorld(), "not safe", "gateway server listens on 0.0.0.0:9999")
				testenv.Eventually(t, "nothing listens", func() bool { return len(s.listening()) == 0 && len(s.processes()) == 0 })
			})
		})
	}
}

func TestAListenerOpenedLaterIsFoundAndPlayersAreStillSaved(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.add("server/engine/src/app.ts", `process.on("SIGHUP", () => Bun.listen({port: 9999, hostname: "0.0.0.0", socket: {data() {}}}));`)
		w := s.newWorld()
		w.timing.recheck = 50 * time.Millisecond
		stop := s.runReady(w)
		s.chop()
		s.signal(engine, syscall.SIGHUP)
		s.changes.await(t, "engine server listens on 0.0.0.0:9999")
		if err := stop(); !errors.Is(err, errUnsafe) || s.savedWoodcutting() != 100 {
			t.Errorf("Run = %v, or the XP was lost", err)
		}
	})
}

func TestAGatewayThatTakesAnyPasswordStopsTheWorld(t *testing.T) {
	withStandIn(t, func(s *site) {
		s.add("server/gateway/gateway.ts", `process.env.LOGIN_SERVER = "false";`)
		s.checkRefused(s.newWorld(), "not safe", "accepted a wrong password")
	})
}

func TestAPortInUseSuggestsNamingTheRunningWorld(t *testing.T) {
	withStandIn(t, func(s *site) {
		taken, err := net.Listen("tcp", ":7780")
		must(t, err)
		defer taken.Close()
		s.checkRefused(s.newWorld(), "port 7780", "RSBOT_WORLD_URL=http://127.0.0.1:8888")
	})
}

func TestASecondWorldInOneFolderIsRefused(t *testing.T) {
	withStandIn(t, func(s *site) {
		first, second := s.newWorld(), s.newWorld()
		s.runReady(first)
		second.timing.stop = 50 * time.Millisecond
		s.checkRefused(second, "another runner's world")
		must(t, Probe(t.Context(), Supervised))
	})
}

func TestAnIncompleteInstallationIsRefusedWithItsFix(t *testing.T) {
	withStandIn(t, func(s *site) {
		must(t, os.Remove(filepath.Join(s.checkout.Dir, "server/engine/data/config/private.pem")))
		s.checkRefused(s.newWorld(), "private key", "rsa.ts")
	})
}
