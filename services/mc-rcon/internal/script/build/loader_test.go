package build

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// placeOnCorner touches four chunks.
const placeOnCorner = `{"template":"hut","x":15,"y":64,"z":15}`

func TestOtherPeoplesChunksStayForceLoaded(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		theirs := at(16, 0, 0).Chunk()
		s.sim.Do(func(g *minecraft.Game) { g.Forced[theirs] = true })
		s.run("place_template", placeOnCorner)
		s.sim.Do(func(g *minecraft.Game) {
			if len(g.Forced) != 1 || !g.Forced[theirs] {
				t.Errorf("force-loaded: %v", g.Forced)
			}
		})
	})
}

func TestABuildWaitsForSlowChunks(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{Version: "1.19.2"})
	s.addCaptured("hut", stone)
	stillLoading := 2
	s.RCON = rconFunc(func(ctx context.Context, command string) (string, error) {
		if stillLoading > 0 && !strings.Contains(command, "forceload") {
			stillLoading--
			return "That position is not loaded", nil
		}
		return s.client.Run(ctx, command)
	})
	s.run("place_template", placeHut)
	s.expect(hut())
}

func TestACancelledBuildReleasesItsChunks(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		s.OnProgress = func(int, int, string) { cancel() }
		if _, err := s.Try(ctx, "place_template", placeOnCorner); err == nil || !strings.Contains(strings.Join(s.sim.Commands(), "\n"), "forceload add") {
			t.Errorf("error %v after %v", err, s.sim.Commands())
		}
		s.expect(blocks{})
	})
}

func TestChunksLeftByALostConnectionAreReleasedByTheNextBuild(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.RCON = rconFunc(func(ctx context.Context, command string) (string, error) {
			if s.forced() == 3 {
				return "", proto.Errorf(proto.OutcomeUnknown, "no answer")
			}
			return s.client.Run(ctx, command)
		})
		s.Fails("place_template", placeOnCorner, proto.Unavailable, "still force-loaded")
		s.RCON = s.client
		s.run("place_template", placeHut)
		s.expect(hut())
	})
}

func TestTheUnturnedBoxIsLoadedTooBecauseTheGameChecksIt(t *testing.T) {
	anyKind(t, func(_ *testing.T, s *server) {
		s.addCaptured("hut", stone)
		s.run("place_template", `{"template":"hut","x":13,"y":64,"z":11,"rotation":"180"}`)
		s.expect(blocks{at(13, 64, 11): {ID: stone}, at(11, 65, 7): {ID: gold}})
	})
}

func TestMarksLeftInADimensionThatIsGoneBlockNoBuild(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		s.addCaptured("hut", stone)
		left := forcedChunks{Dimension: "mod:caves", Chunks: []world.ChunkPos{{}}}
		must(t, writeState(filepath.Join(s.Paths.Data, "forceloaded.json"), left))
		s.run("place_template", placeHut)
		s.expect(hut())
	})
}

func TestABuildWaitsForChunksThatLoadSlowly(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	s.addCaptured("hut", stone)
	notYet := 2
	s.RCON = rconFunc(func(ctx context.Context, command string) (string, error) {
		if notYet > 0 && strings.HasSuffix(command, " minecraft:air") {
			notYet--
			return "That position is not loaded", nil
		}
		if notYet > 0 && strings.Contains(command, " place ") {
			t.Error("the build did not wait for its chunks")
		}
		return s.client.Run(ctx, command)
	})
	s.run("place_template", `{"template":"hut","x":0,"y":64,"z":0}`)
	s.expect(blocks{at(0, 64, 0): {ID: stone}, at(2, 65, 4): {ID: gold}})
}
