package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxCommandSide caps a command's box along x and z. It is copied in parts of a template's size.
const maxCommandSide = 4 * volume.MaxSide

// The data versions of the releases that changed what building commands do.
const (
	versionPlace         = 3105 // From 1.19 the game has the place command, which undo needs.
	versionKeepsContents = 4325 // From 1.21.5 a container keeps its contents when the same block replaces it.
)

// These are the replies of fill, setblock, clone and place.
var (
	repliesBuilt     = []string{"Successfully filled", "Changed the block", "Successfully cloned"}
	repliesSameBlock = []string{"No blocks were filled", "Could not set the block"}
	repliesRefused   = []string{
		"No blocks were cloned", "cannot overlap", "Too many blocks", game.ReplyNotLoaded, replyOutOfWorld,
		"<--[HERE]", "Unknown dimension", "Unknown function", "Failed to place", "There is no ",
	}
)

// RunCommand runs a caller's own fill, setblock or clone by calling send, after it has copied
// the command's box for undo. Unlike a build script, it runs the command even if no copy can
// be made, and says so in the result.
func RunCommand(ctx context.Context, env *toolbox.Env, command edit.Command, send func() (string, error)) (toolbox.CommandResult, error) {
	unlock, noCopy := lockBuilding(ctx, env)
	if proto.CodeOf(noCopy) == proto.Busy {
		return toolbox.CommandResult{}, noCopy
	}
	var copied *undoCopy
	var result toolbox.CommandResult
	record := undoRecord{Name: command.Name, Command: true}
	if noCopy == nil {
		defer unlock()
		copied, noCopy = copyForCommand(ctx, env, command)
	}
	if noCopy == nil {
		result.UndoID, noCopy = copied.store(env, record)
	}

	var err error
	changed := false
	env.Saver().Track(ctx, func() (bool, []edit.Change) {
		result.Output, err = send()
		if plaintext.ContainsAny(result.Output, repliesBuilt...) {
			changed = true
			return changed, command.Changes()
		}
		changed = mayHaveRun(err) && (err != nil || !failed(command, result.Output) || copied.emptiedBy(result.Output))
		command.Fill = nil // It is not known how much of the fill happened.
		return changed, command.Changes()
	})

	result.Undoable = new(changed && noCopy == nil)
	switch {
	case !changed && err == nil:
		result.UndoNote = "The command changed nothing."
		if result.UndoID != "" {
			_ = undoLog(env).remove(result.UndoID) // A record that stays does no harm: it restores what is there.
			result.UndoID = ""
		}
	case changed && noCopy != nil:
		record.NoCopy = strings.TrimSuffix(noCopy.Error(), ".")
		result.UndoNote = strings.TrimSpace("There is no undo: " + record.NoCopy + ". " + recordNoUndo(env, record))
	case changed:
		result.UndoNote = copied.warning()
	}
	return result, keepOrDropUndo(env, result.UndoID, err)
}

// failed reports whether a reply says that a command was refused, or did not run.
func failed(command edit.Command, reply string) bool {
	// An empty reply inside execute is a failure: these commands always say something on success, and
	// execute hides their errors.
	silent := strings.TrimSpace(reply) == "" && command.Wrapped && command.Name != "function"
	return silent || plaintext.ContainsAny(reply, slices.Concat(repliesSameBlock, repliesRefused)...)
}

// copyForCommand copies what a command will change. Its error says why it cannot.
func copyForCommand(ctx context.Context, env *toolbox.Env, command edit.Command) (*undoCopy, error) {
	if command.Areas == nil {
		return nil, errors.New(`the box is not known beforehand (that takes a fill, setblock or clone with plain coordinates and no "execute at")`)
	}
	w, err := env.World()
	if err != nil {
		return nil, errors.New(noWorldFiles)
	}
	if level, err := w.Level(); err == nil && level.DataVersion < versionPlace {
		return nil, errors.New("undo needs the place command of Minecraft 1.19 or later")
	}
	var parts []edit.Area
	for _, area := range command.Areas {
		if err := checkCommandArea(ctx, env, area); err != nil {
			return nil, err
		}
		parts = append(parts, split(area)...)
	}
	copied, err := copyAreas(ctx, env, parts, saving.ForCommands)
	return copied, beforeBuild(err)
}

// checkCommandArea fails if an area is too large to copy, or is not loaded, in which case the
// game will refuse the command. It runs first, so that the game is not stopped for a save that
// is of no use.
func checkCommandArea(ctx context.Context, env *toolbox.Env, area edit.Area) error {
	if size := area.Box.Size(); max(size.X, size.Z) > maxCommandSide || size.X*size.Y*size.Z > volume.MaxBlocks {
		return fmt.Errorf("the box is past the limit of %d blocks along x or z and %d in all", maxCommandSide, volume.MaxBlocks)
	}
	// The game requires the command's two corners to be loaded. Whichever diagonal they are
	// on, one of them is in one of these two chunks.
	low, high := area.Box.Min.Chunk(), area.Box.Max.Chunk()
	for _, chunk := range []world.ChunkPos{low, {X: low.X, Z: high.Z}} {
		if loaded, err := game.Server(env.Command).Loaded(ctx, area.Dimension, chunk); err != nil || loaded {
			return beforeBuild(err)
		}
	}
	return errors.New("the box was not loaded")
}

// split cuts an area into parts that fit a template.
func split(area edit.Area) (parts []edit.Area) {
	box := area.Box
	for x := box.Min.X; x <= box.Max.X; x += volume.MaxSide {
		for z := box.Min.Z; z <= box.Max.Z; z += volume.MaxSide {
			far := world.Pos{X: x + volume.MaxSide - 1, Y: box.Max.Y, Z: z + volume.MaxSide - 1}
			parts = append(parts, edit.Area{Dimension: area.Dimension, Box: world.Between(world.Pos{X: x, Y: box.Min.Y, Z: z}, box.Nearest(far))})
		}
	}
	return parts
}

// emptiedBy reports whether a command that failed with this reply may still have emptied a
// container. Before 1.21.5 the game empties it first, and only then finds that the block is
// unchanged.
func (c *undoCopy) emptiedBy(reply string) bool {
	if c == nil || !plaintext.ContainsAny(reply, repliesSameBlock...) {
		return false
	}
	for _, saved := range c.volumes {
		for block := range saved.BlocksWithData() {
			if saved.DataVersion < versionKeepsContents && block.Data.Get("Items").Len() > 0 {
				return true
			}
		}
	}
	return false
}

// warning returns what the caller should know before relying on the undo, or "".
func (c *undoCopy) warning() string {
	if what := c.embeddedCommand(); what != "" {
		return "The box held " + what + ", so only an admin can undo this."
	}
	if c.mixed {
		return mixedVersions
	}
	return ""
}
