package build

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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

// writers has the formats that a capture can be saved in.
var writers = map[string]func(*volume.Volume) ([]byte, error){
	volume.FormatTemplate: (*volume.Volume).Template,
	volume.FormatSponge:   (*volume.Volume).Sponge,
}

func init() { toolbox.Register("capture_structure", runCaptureStructure) }

type captureArgs struct {
	Name string `json:"name"`
	toolbox.Corners
	Format          string `json:"format"`
	SkipAir         bool   `json:"skip_air"`
	IncludeEntities bool   `json:"include_entities"`
	Overwrite       bool   `json:"overwrite"`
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
	// The format may also be given as the name's extension.
	if name, extension, _ := strings.Cut(args.Name, "."); extension == cmp.Or(args.Format, extension) && writers[extension] != nil {
		args.Name, args.Format = name, extension
	}
	if !captureName.MatchString(args.Name) || !filepath.IsLocal(args.Name) { // Windows reserves names like nul.
		return nil, proto.Errorf(proto.InvalidArguments, "%q cannot be a template's name. Use up to 64 lower-case letters, digits, _ and -.", args.Name)
	}
	box, format := args.Box(), cmp.Or(args.Format, volume.FormatTemplate)
	if err := volume.CheckSize(box.Size()); err != nil {
		return nil, err
	}
	unlock, err := lockBuilding(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	path := filepath.Join(capturedDir(env), args.Name+"."+format)
	if err := checkNameIsFree(path, args.Overwrite); err != nil {
		return nil, err
	}

	// The capture uses a new save, because someone who has just finished building expects their last
	// block in it.
	dimension, files, err := env.SavedDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	capture := volume.Capture{Box: box, SkipAir: args.SkipAir, Entities: args.IncludeEntities, Progress: env.Progress}
	template, mixed, err := capture.From(ctx, dimension)
	if err != nil {
		return nil, err
	}
	if err := store(path, format, template); err != nil {
		return nil, err
	}

	notes := adminNotes(template)
	if mixed {
		notes = append(notes, mixedVersions)
	}
	return &captureResult{
		Name: args.Name, Path: path, Box: box, Size: template.Size(),
		Blocks: template.Count(), Entities: len(template.Entities),
		Note: strings.Join(notes, " "), Files: files,
	}, nil
}

// adminNotes returns a note if placing a template needs the admin role.
func adminNotes(template *volume.Volume) []string {
	if what := template.EmbeddedCommand(); what != "" {
		return []string{"It holds " + what + ", so placing it needs the admin role."}
	}
	return nil
}

// checkNameIsFree fails if a file of the same bare name exists in any format, unless it is the
// file at path and may be overwritten. With two files, the name could place the wrong one.
func checkNameIsFree(path string, overwrite bool) error {
	for _, format := range volume.Formats {
		other := strings.TrimSuffix(path, filepath.Ext(path)) + "." + format
		switch _, err := os.Lstat(other); {
		case err != nil:
		case other != path:
			return proto.Errorf(proto.Conflict, "%s has that name in another format. Choose another name.", filepath.Base(other))
		case !overwrite:
			return proto.Errorf(proto.Conflict, "%s exists. Choose another name, or set overwrite to true.", filepath.Base(other))
		}
	}
	return nil
}

// store writes a captured template, unless that would take its folder past the limits.
func store(path, format string, template *volume.Volume) error {
	file, err := writers[format](template)
	if err != nil {
		return proto.Errorf(proto.TooLarge, "The box holds too much for one template (%w). Capture it in smaller parts.", err)
	}
	dir := filepath.Dir(path)
	count, size := 1, int64(len(file))
	others, _ := os.ReadDir(dir) // Writing will report what is wrong with the folder.
	for _, other := range others {
		if info, err := other.Info(); err == nil && writers[strings.TrimPrefix(filepath.Ext(other.Name()), ".")] != nil && other.Name() != filepath.Base(path) {
			count, size = count+1, size+info.Size()
		}
	}
	if count > maxCaptured || size > maxCapturedBytes {
		return proto.Errorf(proto.TooLarge, "%s may hold %d templates and %d MiB. Delete some, or overwrite one.", dir, maxCaptured, maxCapturedBytes>>20)
	}
	if err := writeReadable(path, file); err != nil {
		return proto.Errorf(proto.NotConfigured, "The template cannot be saved (%w). Set STRUCTURES_DIR to a folder that Waygate may write to.", err)
	}
	return nil
}
