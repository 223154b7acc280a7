package build

import (
	"context"
	"fmt"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// checkBlock fails unless the server has a block state, which must be safe in a command. It asks
// the server about one that Waygate's table cannot settle. If the server cannot be asked, a mod's
// block passes, since only a dry run gets far without the server.
func checkBlock(ctx context.Context, env *toolbox.Env, state world.State, dataVersion int) error {
	certain, problem := block.Check(state, dataVersion)
	if certain {
		return problem
	}
	// Any position will do, because the game parses the block before it looks at the position.
	reply, err := game.Server(env.Command).Run(ctx, "execute if block 0 0 0 "+block.Format(state))
	answered, accepted := err == nil, plaintext.ContainsAny(reply, "Test passed", "Test failed", game.ReplyNotLoaded, replyOutOfWorld)
	switch {
	case accepted:
		return nil
	case strings.HasPrefix(state.Name, "minecraft:"):
		return problem
	case answered:
		return fmt.Errorf("the server does not accept %s: %.200q", block.Format(state), reply)
	}
	return nil
}

// warnOfMissingMods adds a note if a template has a mod's block that the server lacks. It asks
// about one block of each mod.
func (j *job) warnOfMissingMods(ctx context.Context, env *toolbox.Env, out *result) {
	if j.blocks == nil {
		return
	}
	const mostAsked = 8
	asked := map[string]bool{"minecraft": true}
	for _, name := range volume.CommonestFirst(j.blocks.Counts()) {
		mod, _, _ := strings.Cut(name, ":")
		if asked[mod] || len(asked) > mostAsked || !validID.MatchString(name) {
			continue
		}
		if asked[mod] = true; checkBlock(ctx, env, world.State{Name: name}, 0) != nil {
			out.AddNote(fmt.Sprintf("The server does not have %s, and places air for the blocks that it lacks.", name))
		}
	}
}

// hasUsualHeight reports whether a box lies within the height that a dimension has without data packs.
func hasUsualHeight(dimension string, box world.Box) bool {
	if dimension == world.Overworld {
		return box.Min.Y >= -64 && box.Max.Y < 320
	}
	return box.Min.Y >= 0 && box.Max.Y < 256
}

// checkHeight fails if a box, whose chunks are loaded, reaches past the top or the bottom of its
// dimension. The place command would drop those blocks without a word.
func checkHeight(ctx context.Context, env *toolbox.Env, dimension string, box world.Box) error {
	for _, p := range []world.Pos{box.Min, box.Max} {
		reply, err := game.Server(env.Command).Run(ctx, game.IfBlock(dimension, p, world.Air.Name))
		if err != nil {
			return err
		}
		if strings.Contains(reply, replyOutOfWorld) {
			return proto.Errorf(proto.InvalidArguments, "Nothing was built: it reaches y %d, which is outside %s.", p.Y, dimension)
		}
	}
	return nil
}
