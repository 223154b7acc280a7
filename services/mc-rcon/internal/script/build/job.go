package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	replyNoTemplate = "There is no template"
	replyOutOfWorld = "out of this world"
)

// loadRadii are for a build whose size only the server knows. The chunks within each radius
// are loaded in turn until the build fits. No vanilla structure is larger than the last.
var loadRadii = []int{2, 5, 8}

// pieceBlocks is how many blocks one place command sets. The game stops while it places them, so
// this is half of what it allows for one fill.
const pieceBlocks = 16_384

// stopBeforeDeadline is how long before a call's deadline no further piece is begun, so that the
// caller still gets the answer that says how far the build got.
const stopBeforeDeadline = 5 * time.Second

// job is a build: its place commands and what they need. Its ids have been validated, so they are
// safe in a command.
type job struct {
	name      string // name is what the caller calls the build.
	kind      string // kind is volume.KindTemplate or volume.KindStructure.
	dimension string
	at        volume.Placement
	size      world.Pos      // size is zero when only the server knows it.
	blocks    *volume.Volume // blocks is nil when Waygate cannot read them.
	pieces    []piece
}

// piece is one place command.
type piece struct {
	id     string // id is the id by which the server knows the template or structure.
	file   []byte // file is set when the template must first be staged for the server.
	blocks int
}

// jobAt returns a job, as yet without pieces, that sets blocks within a box of the world.
func jobAt(name, dimension string, box world.Box) *job {
	at := volume.Placement{Origin: box.Min, Rotation: volume.None, Mirror: volume.None}
	return &job{name: name, kind: volume.KindTemplate, dimension: dimension, at: at, size: box.Size()}
}

// useStaged makes the job place exactly this volume, whose pieces send then writes to the
// world's generated folder.
func (j *job) useStaged(blocks *volume.Volume) (err error) {
	j.blocks, j.size = blocks, blocks.Size()
	j.pieces, err = piecesOf(blocks)
	return err
}

func piecesOf(blocks *volume.Volume) (pieces []piece, err error) {
	hasCommands := blocks.EmbeddedCommand() != ""
	for _, part := range blocks.Pieces(pieceBlocks) {
		file, err := part.Template()
		if err != nil {
			return nil, err
		}
		id := stagedID(file)
		if hasCommands {
			// A template with commands gets a random id. The server caches it under that id, so a
			// caller with a lower role could place it if they could work the id out.
			id = unusedID()
		}
		pieces = append(pieces, piece{id, file, part.Count()})
	}
	return pieces, nil
}

func (j *job) command(p piece) string {
	origin := j.at.Origin
	command := fmt.Sprintf("place %s %s %d %d %d", j.kind, p.id, origin.X, origin.Y, origin.Z)
	if j.at.Rotation != volume.None || j.at.Mirror != volume.None {
		command += " " + j.at.Rotation + " " + j.at.Mirror
	}
	return game.In(j.dimension, command)
}

// commandsOf returns the place commands of jobs, in order.
func commandsOf(jobs ...*job) []string {
	commands := []string{}
	for _, j := range jobs {
		for _, p := range j.pieces {
			commands = append(commands, j.command(p))
		}
	}
	return commands
}

// box returns what the job changes, or nil if only the server knows.
func (j *job) box() *world.Box {
	if j.size == (world.Pos{}) {
		return nil
	}
	return new(j.at.Box(world.Box{Max: j.size.Sub(world.Pos{X: 1, Y: 1, Z: 1})}))
}

// chunksToLoad returns the sets of chunks to try, smallest first.
func (j *job) chunksToLoad() [][]world.ChunkPos {
	origin := j.at.Origin
	if j.box() != nil {
		// The game requires the unrotated box to be loaded too, with one more block on each axis.
		chunks := slices.Collect(world.Between(origin, origin.Add(j.size)).Chunks())
		for chunk := range j.box().Chunks() {
			chunks = lists.AppendOnce(chunks, chunk)
		}
		return [][]world.ChunkPos{chunks}
	}
	var areas [][]world.ChunkPos
	for _, reach := range loadRadii {
		margin := world.Pos{X: 16 * reach, Z: 16 * reach}
		areas = append(areas, slices.Collect(world.Between(origin.Sub(margin), origin.Add(margin)).Chunks()))
	}
	return areas
}

// run loads the job's chunks, calls prepare, places the build, and releases the chunks. After
// an error the world is unchanged, unless the error's code is OutcomeUnknown.
func (j *job) run(ctx context.Context, env *toolbox.Env, result *result, prepare func() error) (err error) {
	chunks, err := newChunkLoader(ctx, env, j.dimension)
	if err != nil {
		return beforeBuild(err)
	}
	defer func() {
		if releaseErr := chunks.release(ctx); releaseErr != nil {
			const warning = "Some chunks are still force-loaded; the next build releases them."
			result.AddNote(warning)
			if err != nil {
				err = fmt.Errorf("%w %s", err, warning)
			}
		}
	}()

	for _, area := range j.chunksToLoad() {
		if err := chunks.load(ctx, area); err != nil {
			return beforeBuild(err)
		}
		if err := prepare(); err != nil {
			return beforeBuild(err)
		}
		result.Output, err = j.placeAll(ctx, env)
		result.Commands = commandsOf(j)
		if !strings.Contains(result.Output, game.ReplyNotLoaded) {
			break
		}
	}
	return err
}

// placeAll places the pieces in turn, and returns the last reply. If it stops partway, the error
// has the code OutcomeUnknown and says how far it got.
func (j *job) placeAll(ctx context.Context, env *toolbox.Env) (reply string, err error) {
	var done, total int
	for _, p := range j.pieces {
		total += p.blocks
	}
	for i := range j.pieces {
		p := &j.pieces[i]
		if i > 0 {
			err = checkTimeLeft(ctx)
		}
		if err == nil {
			reply, err = j.place(ctx, env, p)
		}
		if err != nil && i > 0 {
			return reply, proto.Errorf(proto.OutcomeUnknown, "It was interrupted after %d of %d blocks (%d of %d pieces, from the bottom up): %s.",
				done, total, i, len(j.pieces), strings.TrimSuffix(err.Error(), "."))
		} else if err != nil {
			return reply, err
		}
		if done += p.blocks; total > 0 {
			env.Progress(done, total, "Placing blocks")
		}
	}
	return reply, nil
}

// checkTimeLeft fails if the call has ended or is about to.
func checkTimeLeft(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < stopBeforeDeadline {
		return errors.New("the call's time ran out")
	}
	return ctx.Err()
}

// place places one piece, and returns the reply.
func (j *job) place(ctx context.Context, env *toolbox.Env, p *piece) (string, error) {
	reply, err := j.send(ctx, env, *p)
	if p.file != nil && strings.Contains(reply, replyNoTemplate) {
		// The server has cached this id as missing. Someone used it before the file was there,
		// perhaps by copying a dry run's command.
		p.id = unusedID()
		return j.send(ctx, env, *p)
	}
	return reply, err
}

// send stages the piece's template if it has one, sends the command once, and checks the reply.
func (j *job) send(ctx context.Context, env *toolbox.Env, p piece) (reply string, err error) {
	if p.file != nil {
		path, err := stage(env, p.id, p.file)
		if err != nil {
			return "", err
		}
		defer os.Remove(path)
	}
	env.Saver().Track(ctx, func() (bool, []edit.Change) {
		if reply, err = game.Server(env.Command).Run(ctx, j.command(p)); err == nil {
			err = j.checkReply(p, reply)
		}
		return mayHaveRun(err), edit.Within(j.changed()...)
	})
	return reply, err
}

// changed returns the area that the job changes, or nothing if only the server knows.
func (j *job) changed() []edit.Area {
	if j.box() == nil {
		return nil
	}
	return []edit.Area{{Dimension: j.dimension, Box: *j.box()}}
}

// mayHaveRun reports whether the world may have changed, given the outcome of a command or a job.
func mayHaveRun(err error) bool { return err == nil || proto.CodeOf(err) == proto.OutcomeUnknown }

// checkReply returns nil if the reply to a place command reports success, and otherwise the
// error for the caller.
func (j *job) checkReply(p piece, reply string) error {
	switch {
	case plaintext.ContainsAny(reply, "Loaded template", "Generated structure"):
		return nil
	case strings.Contains(reply, replyNoTemplate) && p.file != nil:
		return proto.Errorf(proto.NotConfigured, "The server cannot see the template that Waygate wrote to the world's generated folder. Check that MC_DIR or WORLD_DIR is this server's world, and that the server may read that folder. It said: %.300q", reply)
	case plaintext.ContainsAny(reply, replyNoTemplate, "There is no structure"):
		return proto.Errorf(proto.NotFound, "The server does not have %s. list_structures shows what there is. It said: %.300q", j.name, reply)
	case strings.Contains(reply, "Unknown or incomplete command"):
		return proto.Errorf(proto.Failed, "Building needs the place command of Minecraft 1.19 or later. The server said: %.300q", reply)
	case plaintext.ContainsAny(reply, "Failed to place", game.ReplyNotLoaded, replyOutOfWorld, "<--[HERE]"):
		return proto.Errorf(proto.Failed, "The server refused to build %s there; try another position. It said: %.300q", j.name, reply)
	default:
		return proto.Errorf(proto.OutcomeUnknown, "The server answered %q with %.300q, which Waygate does not recognise. Look before building again.", j.command(p), reply)
	}
}

// beforeBuild converts the error of a command that was sent before the build. OutcomeUnknown
// becomes Unavailable, because whatever became of that command, nothing was built.
func beforeBuild(err error) error {
	if proto.CodeOf(err) == proto.OutcomeUnknown {
		return proto.Errorf(proto.Unavailable, "The server stopped answering before the build began, so nothing was built. Try again.")
	}
	return err
}
