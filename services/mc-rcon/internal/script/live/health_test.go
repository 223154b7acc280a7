package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func TestEachKindOfServerTellsItsSpeed(t *testing.T) {
	for _, server := range []minecraft.Config{
		{Version: "1.20.4"}, {Version: "26.3"}, {Flavour: minecraft.Paper, Version: "1.20.1"}, {Flavour: minecraft.Paper, Version: "26.3"},
		{Flavour: minecraft.NeoForge, Version: "1.20.2"},
	} {
		sim, caller := start(t, server, "", minecraft.Vec{})
		sim.Do(func(g *minecraft.Game) { g.TickMillis = 80 })
		if got := toolboxtest.Run[healthResult](caller, "server_health", `{}`); got.State != "lagging" || got.TPS != 12.5 || got.MSPT != 80 {
			t.Errorf("%+v: got %+v with %+v", server, got, got.Ticks)
		}
	}
}

func TestHealthGivesCausesButNotToAPlainPlayer(t *testing.T) {
	dir := t.TempDir()
	worldDir := worldtest.New(t, worldtest.Full(0, 0).BlockEntity(1, 64, 1, "minecraft:hopper", nil).BlockEntity(2, 64, 1, "minecraft:hopper", nil))
	sim, caller := start(t, minecraft.Config{Dir: dir}, worldDir, minecraft.Vec{})
	caller.Paths.Server, caller.Log.Path = dir, filepath.Join(dir, "logs", "latest.log")
	sim.FallBehind(9 * time.Second)
	sim.FallBehind(3 * time.Second)

	token := caller.Principal
	caller.Principal = proto.Principal{Kind: proto.KindChat, Role: proto.Read, Player: proto.Player{Name: "Alex"}}
	if got := toolboxtest.Run[healthResult](caller, "server_health", `{}`); got.TPS != 20 || got.Crowded != nil || got.Disk != nil || got.RecentLag != nil || caller.Private {
		t.Errorf("got %+v, private: %t", got, caller.Private)
	}

	caller.Principal = token
	if err := sim.Crash("Ticking entity", "java.io.IOException: no route to 192.0.2.4"); err != nil {
		t.Fatal(err)
	}
	got := toolboxtest.Run[healthResult](caller, "server_health", `{}`)
	shown, _ := json.Marshal(got)
	if got.State != "unreachable" || got.RecentLag.Warnings != 2 || got.RecentLag.WorstBehindMS != 9000 || got.Crowded.Hoppers[0].Count != 2 ||
		got.Disk.WorldBytes == 0 || got.Disk.LogsBytes == 0 || got.Disk.FreeBytes == 0 || !caller.Private {
		t.Errorf("got %s", shown)
	}
	for range 2 { // The report tells as much once the log is gone.
		crash := toolboxtest.Run[healthResult](caller, "server_health", `{}`).LastCrash
		if crash.Reason != "exception" || crash.Description != "Ticking entity" || crash.Cause != "java.io.IOException: no route to [address]" || !strings.HasPrefix(crash.Report, "crash-") {
			t.Errorf("got %+v", crash)
		}
		_ = os.Remove(caller.Log.Path)
	}
}

func TestNoWarningsOnPaperIsNotCalledNoLag(t *testing.T) {
	for flavour, want := range map[minecraft.Flavour]bool{minecraft.Paper: true, minecraft.Vanilla: false} {
		dir := t.TempDir()
		_, caller := start(t, minecraft.Config{Dir: dir, Flavour: flavour, Version: "26.3"}, "", minecraft.Vec{})
		caller.Log.Path = filepath.Join(dir, "logs", "latest.log")
		if notes := toolboxtest.Run[healthResult](caller, "server_health", `{}`).Notes; strings.Contains(strings.Join(notes, ""), "no lag warnings") != want {
			t.Errorf("%v: got %q", flavour, notes)
		}
	}
}

func TestTheLastCrashIsNotMixedWithAnother(t *testing.T) {
	dir, at := t.TempDir(), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	const name = "crash-2026-03-01_12.00.00-server.txt"
	if err := os.CopyFS(dir, fstest.MapFS{"crash-reports/" + name: {Data: []byte("Description: Ticking entity\n\nreported\n")}}); err != nil {
		t.Fatal(err)
	}
	before, after := at.Add(-time.Minute), at.Add(time.Minute)
	for logged, want := range map[crash]crash{
		{At: before, Reason: "hang"}:                           {At: before, Cause: "reported"},
		{At: after, Reason: "exception", Report: name}:         {At: after, Cause: "reported"},
		{At: before, Reason: "exception", Report: "other.txt"}: {At: at, Cause: "reported"},
		{At: after, Reason: "exception", Report: "other.txt"}:  {At: after},
		{At: before, Reason: "killed"}:                         {At: at, Cause: "reported"},
		{At: after, Reason: "killed"}:                          {At: after},
	} {
		health := healthResult{LastCrash: new(logged)}
		if err := health.readCrashReport(dir, time.UTC); err != nil || !health.LastCrash.At.Equal(want.At) || health.LastCrash.Cause != want.Cause {
			t.Errorf("%+v: got %+v and %v", logged, health.LastCrash, err)
		}
	}
}
