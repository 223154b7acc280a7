package toolbox_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

var scripts = []toolbox.Script{
	toolbox.Define(toolboxtest.Contract("look", proto.Read, `{}`),
		func(ctx context.Context, env *toolbox.Env, _ struct{}) (toolbox.Freshness, error) {
			_, files, err := env.FreshDimension(ctx, "")
			return files, err
		}),
	toolbox.Define([]byte(`{"name":"dig","role":"write","inputSchema":{"required":["x"],"properties":{"x":{"type":"number"}}},"outputSchema":{}}`),
		func(_ context.Context, _ *toolbox.Env, args struct{ X toolbox.Coordinate }) (int, error) {
			return int(args.X), nil
		}),
}

// saves is a server that counts its saves. With a world folder it replaces level.dat there, as the game does.
type saves struct {
	count int
	reply string
	world string
}

func (s *saves) Run(_ context.Context, command string) (string, error) {
	if command != "save-all flush" {
		return "", nil
	}
	s.count++
	if s.world == "" {
		return s.reply, nil
	}
	return s.reply, atomicfile.Write(filepath.Join(s.world, "level.dat"), nil, 0o644)
}

func TestRunChecksNameRoleAndArguments(t *testing.T) {
	c := toolboxtest.New(t, "", scripts...)
	if got := toolboxtest.Run[int](c, "dig", `{"x":-0.5}`); got != -1 {
		t.Errorf("x is %d", got)
	}
	c.Fails("digg", `{}`, proto.NotFound, "dig, look")
	c.Fails("dig", ``, proto.InvalidArguments, "missing property 'x'")
	c.Fails("dig", `{"x":"one"}`, proto.InvalidArguments, "x: got string")
	c.Fails("look", `null`, proto.NotConfigured, "MC_DIR")
	c.Role = proto.Read
	c.Fails("dig", `{"x":1}`, proto.Forbidden, "write")

	if _, err := toolbox.New(scripts[0], scripts[1], scripts[0]); err == nil {
		t.Error("a repeated name was accepted")
	}
}

func TestAWholeNumberMayBeWrittenAsAFraction(t *testing.T) {
	echo := toolbox.Define(toolboxtest.Contract("echo", proto.Read, `{"n":{"type":"integer"}}`),
		func(_ context.Context, _ *toolbox.Env, args struct{ N int }) (int, error) { return args.N, nil })
	c := toolboxtest.New(t, "", echo)
	for args, want := range map[string]int{`{"n":64.0}`: 64, `{"n":1e9}`: 1e9} {
		if got := toolboxtest.Run[int](c, "echo", args); got != want {
			t.Errorf("%s: got %d", args, got)
		}
	}
	c.Fails("echo", `{"n":0.5}`, proto.InvalidArguments, "want integer")
}

func TestReadersShareASaveForTwoMinutesAndChatCausesNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := toolboxtest.New(t, worldtest.New(t), scripts...)
		server := &saves{reply: "Saving the game (this may take a moment!)Saved the game", world: c.Paths.World}
		c.RCON = server
		expect := func(kind proto.Kind, count, age int, note string) {
			t.Helper()
			c.Kind, c.Player = kind, proto.Player{Name: "Kim", Verified: true, Operator: true}
			got := toolboxtest.Run[toolbox.Freshness](c, "look", ``)
			if server.count != count || got.Saved != (note == "") || got.AgeSeconds != age || !strings.Contains(got.Note, note) {
				t.Errorf("got %+v after %d saves", got, server.count)
			}
		}
		expect(proto.KindChat, 0, 0, "from chat")
		expect(proto.KindToken, 1, 0, "")
		time.Sleep(100 * time.Second)
		expect(proto.KindChat, 1, 100, "")
		expect(proto.KindOperator, 1, 100, "")
		toolboxtest.Run[int](c, "dig", `{"x":1}`)
		time.Sleep(19 * time.Second)
		expect(proto.KindToken, 1, 119, "changed since this save may be missing. Readers share it for another 1 s")
		time.Sleep(time.Second)
		expect(proto.KindChat, 1, 0, "from chat")
		expect(proto.KindToken, 2, 0, "")
	})
}

func TestWithoutASaveTheFilesAgeIsGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := toolboxtest.New(t, worldtest.New(t), scripts...)
		level, anHourAgo := filepath.Join(c.Paths.World, "level.dat"), time.Now().Add(-time.Hour)
		if os.WriteFile(level, nil, 0o644) != nil || os.Chtimes(level, anHourAgo, anHourAgo) != nil {
			t.Fatal("cannot write level.dat")
		}
		refusing := &saves{reply: "Unable to save the game"}
		for note, server := range map[string]toolbox.RCON{"Without RCON": nil, "Unable to save": refusing, "the game": refusing} {
			c.RCON = server
			if got := toolboxtest.Run[toolbox.Freshness](c, "look", ``); got.Saved || got.AgeSeconds != 3600 || !strings.Contains(got.Note, note) {
				t.Errorf("got %+v", got)
			}
		}
		if refusing.count != 1 {
			t.Errorf("a failing save was tried %d times", refusing.count)
		}

		time.Sleep(time.Hour)
		c.RCON = &saves{reply: "Saved the game"}
		if got := toolboxtest.Run[toolbox.Freshness](c, "look", ``); got.Saved || got.AgeSeconds != 7200 || !strings.Contains(got.Note, "a copy") {
			t.Errorf("files that the save did not touch: got %+v", got)
		}
	})
}

func TestProgressAdvancesAcrossStages(t *testing.T) {
	twoStages := toolbox.Define(toolboxtest.Contract("work", proto.Read, `{}`),
		func(_ context.Context, env *toolbox.Env, _ struct{}) (struct{}, error) {
			env.Progress(1, 2, "first")
			env.Progress(2, 2, "first")
			env.Progress(1, 5, "second")
			return struct{}{}, nil
		})
	c := toolboxtest.New(t, "", twoStages)
	var got [][2]int
	c.OnProgress = func(done, total int, _ string) { got = append(got, [2]int{done, total}) }
	toolboxtest.Run[struct{}](c, "work", ``)
	if !slices.Equal(got, [][2]int{{1, 2}, {2, 2}, {3, 7}}) {
		t.Errorf("got %v", got)
	}
}

func TestAMisspeltScriptGetsTheNearestName(t *testing.T) {
	tools := toolbox.Toolbox{Scripts: []toolbox.Script{{}, {}}}
	tools.Scripts[0].Name, tools.Scripts[1].Name = "build", "history"
	if _, err := tools.Find("biuld"); err == nil || !strings.Contains(err.Error(), "Did you mean build?") {
		t.Errorf("got %v", err)
	}
}
