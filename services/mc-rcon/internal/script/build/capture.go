package build

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Limits on the folder of captured templates.
const (
	maxCaptured      = 1000
	maxCapturedBytes = 512 << 20
)

const mixedVersions = "The box's chunks were saved by different game versions, so some stored items may not be reproduced exactly."

var captureName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,63}$`)

func init() { toolbox.Register("capture_structure", runCaptureStructure) }

type captureArgs struct {
	Name            string             `json:"name"`
	X1              toolbox.Coordinate `json:"x1"`
	Y1              toolbox.Coordinate `json:"y1"`
	Z1              toolbox.Coordinate `json:"z1"`
	X2              toolbox.Coordinate `json:"x2"`
	Y2              toolbox.Coordinate `json:"y2"`
	Z2              toolbox.Coordinate `json:"z2"`
	Dimension       string             `json:"dimension"`
	SkipAir         bool               `json:"skip_air"`
	IncludeEntities bool               `json:"include_entities"`
	Overwrite       bool               `json:"overwrite"`
}

type captureResult struct {
	Name     string            `json:"name"`
	Path     string            `json:"path"`
	Box      world.Box         `json:"box"`
	Size     world.Pos         `json:"size"`
	Blocks   int               `json:"blocks"`
	Entities int               `json:"entities"`
	Note     string            `json:"note,omitempty"`
	Files    toolbox.Freshness `json:"files"`
}

func runCaptureStructure(ctx context.Context, env *toolbox.Env, args captureArgs) (*captureResult, error) {
	if !captureName.MatchString(args.Name) || !filepath.IsLocal(args.Name) { // Windows reserves names like nul
		return nil, proto.Errorf(proto.InvalidArguments, "%q cannot be a template's name. Use up to 64 lower-case letters, digits, _ and -.", args.Name)
	}
	box := world.Between(world.Pos{X: int(args.X1), Y: int(args.Y1), Z: int(args.Z1)}, world.Pos{X: int(args.X2), Y: int(args.Y2), Z: int(args.Z2)})
	if err := volume.CheckSize(box.Size()); err != nil {
		return nil, err
	}
	unlock, err := lockBuilding(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	path := filepath.Join(capturedDir(env), args.Name+".nbt")
	if _, err := os.Lstat(path); err == nil && !args.Overwrite {
		return nil, proto.Errorf(proto.Conflict, "A template named %s exists. Choose another name, or set overwrite to true.", args.Name)
	}

	// Someone who has just finished building expects their last block in the capture.
	dimension, files, err := env.SavedDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	capture := volume.Capture{Box: box, SkipAir: args.SkipAir, Entities: args.IncludeEntities, Progress: env.Progress}
	template, mixed, err := capture.From(ctx, dimension)
	if err != nil {
		return nil, err
	}
	if err := store(path, template); err != nil {
		return nil, err
	}

	var notes []string
	if what := template.EmbeddedCommand(); what != "" {
		notes = append(notes, "It holds "+what+", so placing it needs the admin role.")
	}
	if mixed {
		notes = append(notes, mixedVersions)
	}
	return &captureResult{
		Name: args.Name, Path: path, Box: box, Size: template.Size(),
		Blocks: template.Count(), Entities: len(template.Entities),
		Note: strings.Join(notes, " "), Files: files,
	}, nil
}

// store writes a captured template, unless that would take its folder past the limits.
func store(path string, template *volume.Volume) error {
	file, err := template.Template()
	if err != nil {
		return proto.Errorf(proto.TooLarge, "The box holds too much for one template (%w). Capture it in smaller parts.", err)
	}
	dir := filepath.Dir(path)
	count, size := 1, int64(len(file))
	others, _ := os.ReadDir(dir) // Writing will report what is wrong with the folder.
	for _, other := range others {
		if info, err := other.Info(); err == nil && filepath.Ext(other.Name()) == ".nbt" && other.Name() != filepath.Base(path) {
			count, size = count+1, size+info.Size()
		}
	}
	if count > maxCaptured || size > maxCapturedBytes {
		return proto.Errorf(proto.TooLarge, "%s may hold %d templates and %d MiB. Delete some, or overwrite one.", dir, maxCaptured, maxCapturedBytes>>20)
	}
	if err = os.MkdirAll(dir, 0o755); err == nil {
		err = atomicfile.Write(path, file, 0o644)
	}
	if err != nil {
		return proto.Errorf(proto.NotConfigured, "The template cannot be saved (%w). Set STRUCTURES_DIR to a folder that Waygate may write to.", err)
	}
	return nil
}
