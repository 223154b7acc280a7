package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/shape"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// rotationPlayer turns a build so that its north is the way that a player looks.
const rotationPlayer = "player"

func init() { toolbox.Register("build", runBuild) }

type buildArgs struct {
	Steps     []shape.Step        `json:"steps"`
	X         *toolbox.Coordinate `json:"x"`
	Y         *toolbox.Coordinate `json:"y"`
	Z         *toolbox.Coordinate `json:"z"`
	Player    string              `json:"player"`
	Dimension string              `json:"dimension"`
	Rotation  string              `json:"rotation"`
	Mirror    string              `json:"mirror"`
	Overwrite bool                `json:"overwrite"`
	Cutaway   bool                `json:"cutaway"`
	runOptions
}

type buildResult struct {
	Dimension string    `json:"dimension"`
	Origin    world.Pos `json:"origin"`
	Rotation  string    `json:"rotation"`
	DryRun    bool      `json:"dry_run,omitempty"`
	// Box, Changed and Counts cover only the blocks that differ from what was there.
	Box      *world.Box     `json:"box,omitempty"`
	Changed  int            `json:"changed"`
	Counts   map[string]int `json:"counts"`
	InTheWay *obstacles     `json:"in_the_way,omitempty"`
	Placed
}

// stepBuild is one run of the build script.
type stepBuild struct {
	buildArgs
	env         *toolbox.Env
	dataVersion int // dataVersion is the server's, or 0 if that is not known.
	dimension   string
	at          volume.Placement
	playerAt    *world.Pos
	plan        *shape.Plan
	job         *job
	out         result

	// These are set by draw.
	ground    *volume.Volume // ground is the land around the build before it is built.
	changes   *volume.Volume // changes holds the blocks to set, and has the plan's box.
	obstacles *obstacles
}

func runBuild(ctx context.Context, env *toolbox.Env, args buildArgs) (*buildResult, error) {
	b := &stepBuild{buildArgs: args, env: env, out: result{Placed: Placed{Undoable: args.wantsUndo()}}}
	if err := b.locate(ctx); err != nil {
		return nil, err
	}
	if err := b.makePlan(ctx); err != nil {
		return nil, err
	}
	var err error
	if b.DryRun {
		err = b.preview(ctx)
	} else {
		err = b.job.runRecorded(ctx, env, &b.out, undoIsOff, func() error { return b.prepare(ctx) })
	}
	if err != nil {
		return nil, err
	}
	return b.report(), nil
}

// locate works out the dimension, the origin and the rotation.
func (b *stepBuild) locate(ctx context.Context) (err error) {
	if b.dimension, err = world.DimensionID(b.Dimension); err != nil {
		return err
	}
	axis := func(c *toolbox.Coordinate) int { return int(*cmp.Or(c, new(toolbox.Coordinate))) }
	b.at = volume.Placement{Origin: world.Pos{X: axis(b.X), Y: axis(b.Y), Z: axis(b.Z)}, Rotation: cmp.Or(b.Rotation, volume.None), Mirror: b.Mirror}
	if b.Player == "" {
		if b.Rotation == rotationPlayer {
			return proto.Errorf(proto.InvalidArguments, "The rotation %q needs a player. Name one, or give another rotation.", rotationPlayer)
		} else if b.X == nil || b.Y == nil || b.Z == nil {
			return proto.Errorf(proto.InvalidArguments, "Give the origin as x, y and z, or name a player to build at.")
		}
		return nil
	}

	server := game.Server(b.env.Command)
	place, err := server.Locate(ctx, b.Player)
	if err != nil {
		return beforeBuild(err)
	}
	if b.Dimension != "" && b.dimension != place.Dimension {
		return proto.Errorf(proto.InvalidArguments, "%s is in %s, not in %s. Leave out dimension or player.", b.Player, place.Dimension, b.dimension)
	}
	if b.Rotation == rotationPlayer {
		facing, err := server.Facing(ctx, b.Player)
		if err != nil {
			return beforeBuild(err)
		}
		b.at.Rotation = volume.Rotations[slices.Index(block.Sides[:], facing)]
		b.at.Origin = volume.Placement{Rotation: b.at.Rotation}.Pos(b.at.Origin)
	}
	b.dimension, b.playerAt = place.Dimension, new(place.Block())
	b.at.Origin = b.at.Origin.Add(*b.playerAt)
	return nil
}

// makePlan checks the steps, and makes a job for their box.
func (b *stepBuild) makePlan(ctx context.Context) error {
	w, err := b.env.World()
	if err != nil {
		return err
	}
	if _, err := w.Dimension(b.dimension); err != nil {
		return err
	}
	level, _ := w.Level() // Without level.dat, the server is asked about every unknown block.
	b.dataVersion = level.DataVersion

	var library *volume.Library
	b.plan, err = shape.Prepare(ctx, b.Steps, b.at, shape.Resources{
		CheckBlock: func(state world.State) error { return checkBlock(ctx, b.env, state, b.dataVersion) },
		Template: func(name string) (*volume.Volume, error) {
			if library == nil {
				library = openLibrary(b.env)
			}
			entry, err := findTemplate(library, name)
			if err != nil {
				return nil, err
			}
			template, err := readPlaceable(ctx, b.env, entry)
			if err == nil {
				template.ResolveMarkers()
			}
			return template, err
		},
	})
	if library != nil {
		library.Close()
	}
	if err != nil {
		return err
	}
	b.job = jobAt("build", b.dimension, b.plan.Box)
	return checkChangeBox(b.plan.Box)
}

// preview draws the build without changing anything.
func (b *stepBuild) preview(ctx context.Context) error {
	dimension, files, err := b.env.CurrentDimension(ctx, b.dimension)
	if err != nil {
		return err
	}
	b.out.AddNote(files.Note)
	if box := b.plan.Box; !hasUsualHeight(b.dimension, box) {
		b.out.AddNote(fmt.Sprintf("It reaches from y %d to %d, and will be refused unless this dimension is taller than usual.", box.Min.Y, box.Max.Y))
	}
	if err := b.draw(ctx, dimension, true); err != nil {
		return err
	}
	if b.obstacles.stopsBuild() && !b.Overwrite {
		b.out.AddNote("It will stop unless overwrite is true: " + b.obstacles.String())
	}
	b.out.warnIfSaveRefused(ctx, b.env)
	return nil
}

// prepare runs once the chunks are loaded. It draws the build on the land as it is at that moment,
// stops at obstacles unless Overwrite is set, and stores the copy for undo.
func (b *stepBuild) prepare(ctx context.Context) error {
	if err := checkHeight(ctx, b.env, b.dimension, b.plan.Box); err != nil {
		return err
	}
	if err := checkStaging(b.env); err != nil {
		return err
	}
	_, notSavedBecause := b.env.Saver().Ensure(ctx, 0)
	if notSavedBecause != nil && b.out.Undoable {
		return notSaved(notSavedBecause)
	} else if notSavedBecause != nil {
		b.out.AddNote("The server did not save, so the guard, the picture and any step that reads the world saw it as it was last saved.")
	}
	dimension, err := b.env.Dimension(b.dimension)
	if err != nil {
		return err
	}
	if err := b.draw(ctx, dimension, notSavedBecause == nil); err != nil {
		return err
	}
	if b.obstacles.stopsBuild() && !b.Overwrite {
		return proto.Errorf(proto.Conflict, "Nothing was built: %s Build elsewhere, or ask the owner and repeat the call with overwrite set to true.", b.obstacles)
	}
	if err := b.job.useStaged(b.changes); err != nil || len(b.job.pieces) == 0 {
		return err
	}
	if !b.out.Undoable {
		return b.job.drainFirst(b.ground)
	}
	return b.job.saveReplaced(ctx, b.env, &b.out, nil)
}

// draw reads the land, and works out which blocks the steps change and what is in their way. A
// block that the files already have is left out only if trustFiles is set.
func (b *stepBuild) draw(ctx context.Context, dimension *world.Dimension, trustFiles bool) (err error) {
	capture := volume.Capture{Box: surroundings(b.plan.Box), SkipMissing: true, Progress: b.env.Progress}
	if b.ground, _, err = capture.From(ctx, dimension); err != nil {
		return err
	}
	drawn, err := b.plan.Draw(ctx, shape.Land{
		Ground: b.ground, DataVersion: cmp.Or(b.dataVersion, b.ground.DataVersion),
		Read: func(box world.Box) (*volume.Volume, error) {
			source, _, err := volume.Capture{Box: box}.From(ctx, dimension)
			return source, err
		},
	})
	if err != nil {
		return err
	}
	differing := drawn.Differing(b.ground)
	b.changes, b.obstacles = differing, findObstacles(differing, b.ground)
	if !trustFiles {
		b.changes = drawn
	}
	return Change{Blocks: b.changes}.Check(ctx, b.env)
}

// report returns the result, and attaches the picture.
func (b *stepBuild) report() *buildResult {
	out := &buildResult{
		Dimension: b.dimension, Origin: b.at.Origin, Rotation: b.at.Rotation, DryRun: b.DryRun,
		Changed: b.changes.Count(), Counts: b.changes.Counts(), InTheWay: b.obstacles,
	}
	if box, found := b.changes.Bounds(); found {
		out.Box = &box
	} else {
		b.out.Undoable = false
		b.out.AddNote("The steps change nothing here.")
	}
	if b.ground.Crop(b.plan.Box).IsSparse() {
		b.out.AddNote("Some of this land is not generated or not saved, so the picture and the guard leave it out.")
	}
	if b.plan.Entities > 0 {
		b.out.AddNote(fmt.Sprintf("The templates' entities (%d) are left out; place_template adds them.", b.plan.Entities))
	}
	if b.buriesPlayer() {
		b.out.AddNote(fmt.Sprintf("It puts a solid block where %s's head was.", b.Player))
	}
	b.out.AddNote(describeFit(b.changes, b.ground))
	b.ground.Paste(b.changes)
	b.out.AddNote(attachBuild(b.env, b.ground, b.plan.Box, b.Cutaway))
	out.Placed = b.out.Placed
	return out
}

func (b *stepBuild) buriesPlayer() bool {
	if b.playerAt == nil {
		return false
	}
	atHead, isSet := b.changes.At(b.playerAt.Add(block.Offset("up")))
	return isSet && block.IsCube(atHead.State)
}
