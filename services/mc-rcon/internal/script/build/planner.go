package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const maxSuggestions = 8

var validID = regexp.MustCompile(`^[a-z0-9_-][a-z0-9_.-]*:[a-z0-9_-][a-z0-9_.-]*(/[a-z0-9_-][a-z0-9_.-]*)*$`)

// planner turns the name of a template or structure into a job, and checks that the caller's
// role allows it.
type planner struct {
	job
	id      string // id is the server's id for the template or structure.
	env     *toolbox.Env
	library *volume.Library
	dryRun  bool
}

// plan returns the job for a build. choose tells the planner what to build.
func (s site) plan(env *toolbox.Env, choose func(*planner) error) (*job, error) {
	dimension, err := world.DimensionID(s.Dimension)
	if err != nil {
		return nil, err
	}
	origin := world.Pos{X: int(s.X), Y: seaLevel, Z: int(s.Z)}
	if s.Y != nil {
		origin.Y = int(*s.Y)
	}
	at := volume.Placement{Origin: origin, Rotation: cmp.Or(s.Rotation, volume.None), Mirror: cmp.Or(s.Mirror, volume.None)}
	p := &planner{job: job{dimension: dimension, at: at}, env: env, library: openLibrary(env), dryRun: s.DryRun}
	defer p.library.Close()
	return &p.job, choose(p)
}

// useStructure plans a structure that the game lays out itself, such as a village.
func (p *planner) useStructure(ctx context.Context, name string) error {
	if err := p.useID(name, volume.KindStructure); err != nil {
		return err
	}
	entry, found := p.library.Find(p.id, p.kind)
	if !found && p.library.HasJar && p.isVanilla() {
		return notFound(p.library, p.id, p.kind)
	}
	if !p.isVanilla() || entry.Source == volume.SourceDataPack {
		if err := requireAdmin(ctx, p.env, p.name+" is not one of the game's own structures, so Waygate cannot tell whether it carries commands."); err != nil {
			return err
		}
	}
	if !found && p.dryRun {
		return p.askForStructure(ctx)
	}
	return nil
}

// askForStructure fails unless the server has the structure. It asks for the structure far
// above the world, where nothing can be built. The game checks the id before the position, so
// the error tells which is wrong.
func (p *planner) askForStructure(ctx context.Context) error {
	if p.env.RCON == nil {
		return proto.Errorf(proto.NotFound, "Waygate cannot find %s, and cannot ask the server without RCON. Set MINECRAFT_JAR for the game's own structures.", p.name)
	}
	command := "place structure " + p.id + " 0 1000000 0"
	reply, err := game.Server(p.env.Command).Run(ctx, command)
	if err != nil || plaintext.ContainsAny(reply, game.ReplyNotLoaded, replyOutOfWorld) {
		return beforeBuild(err)
	}
	if err := p.checkReply(p.pieces[0], reply); !mayHaveRun(err) {
		return err
	}
	return game.Unrecognised(command, reply)
}

// useTemplate plans a template. One that is not from the server's jar is staged, so that the
// server places exactly what was checked.
func (p *planner) useTemplate(ctx context.Context, name string) error {
	entry, found := p.library.Find(name, volume.KindTemplate)
	if !found || entry.Source != volume.SourceCaptured {
		if err := p.useID(name, volume.KindTemplate); err != nil {
			return err
		}
		if entry, found = p.library.Find(p.id, p.kind); !found {
			return p.useUnseenTemplate(ctx)
		}
	}
	p.name, p.kind = entry.Name, entry.Kind
	template, err := readPlaceable(ctx, p.env, entry)
	if err != nil {
		return err
	}
	if err := checkWholeTemplate(template); err != nil {
		return err
	}
	if entry.Source != volume.SourceJar || len(p.library.Problems) > 0 {
		if _, err := p.env.World(); err != nil {
			return err
		}
		return p.useStaged(template)
	}
	p.blocks, p.size = template, template.Size()
	if _, err := p.env.World(); err != nil {
		return requireAdmin(ctx, p.env, "Without the world's files (MC_DIR), Waygate cannot tell whether the world replaces "+p.name+" with something that carries commands.")
	}
	return nil
}

// checkWholeTemplate fails if a template is too large to place whole, air included.
func checkWholeTemplate(template *volume.Volume) error {
	err := volume.CheckSize(template.Size())
	if err != nil && checkChangeBox(template.Box) == nil {
		return fmt.Errorf("%w Or use a template step of the build script, which counts only the blocks that change.", err)
	}
	return err
}

// readPlaceable reads a template or schematic, and checks that the caller may place it.
func readPlaceable(ctx context.Context, env *toolbox.Env, entry volume.Entry) (*volume.Volume, error) {
	template, err := entry.Placeable()
	if err == nil && template.Count()+len(template.Entities) == 0 {
		err = errors.New("it has no blocks")
	}
	if err != nil {
		return nil, fmt.Errorf("The template %s cannot be used: %w", entry.Name, err)
	}
	return template, checkCommands(ctx, env, template, entry.Name+" holds")
}

// useUnseenTemplate plans a template that Waygate cannot read, but the server may have in its
// jar or in a mod.
func (p *planner) useUnseenTemplate(ctx context.Context) error {
	differsInCase := slices.ContainsFunc(p.library.Entries(), func(entry volume.Entry) bool {
		return strings.EqualFold(world.Namespaced(entry.Name), p.id) && entry.Kind == p.kind
	})
	if p.library.HasJar && p.isVanilla() || differsInCase {
		return notFound(p.library, p.id, p.kind)
	}
	if p.dryRun {
		// No command asks for a template without placing it.
		return proto.Errorf(proto.NotFound, "Waygate finds no template %s. list_structures shows what there is; set MINECRAFT_JAR for the game's own. One that only a mod has cannot be tried in a dry run.", p.name)
	}
	return requireAdmin(ctx, p.env, "Waygate cannot find "+p.name+" (see list_structures, and set MINECRAFT_JAR for the game's own), so it cannot tell whether it carries commands.")
}

// usePiece plans a template with its jigsaw and structure blocks resolved, as in world
// generation.
func (p *planner) usePiece(ctx context.Context, name string) error {
	name, err := p.completePiece(name)
	if err != nil {
		return err
	}
	if err := p.useTemplate(ctx, name); err != nil {
		return err
	}
	if p.blocks == nil {
		return proto.Errorf(proto.NotFound, "Waygate must read %s to resolve its jigsaw blocks, and cannot find it. Set MINECRAFT_JAR, or use place_template.", p.name)
	}
	if p.blocks.ResolveMarkers() {
		return p.useStaged(p.blocks)
	}
	return nil
}

// completePiece returns the id that ends with name, or name if none does.
func (p *planner) completePiece(name string) (string, error) {
	var matches []string
	for _, entry := range p.library.Entries() {
		switch {
		case entry.Kind != volume.KindTemplate:
		case entry.Name == name || entry.Name == world.Namespaced(name):
			return entry.Name, nil
		case strings.HasSuffix(entry.Name, "/"+name):
			matches = append(matches, entry.Name)
		}
	}
	switch len(matches) {
	case 0:
		return name, nil
	case 1:
		return matches[0], nil
	default:
		return "", proto.Errorf(proto.InvalidArguments, "%d pieces are called %s. Give a whole id, such as: %s.", len(matches), name, firstFew(matches))
	}
}

// useID validates a name, and makes it the job's id.
func (p *planner) useID(name, kind string) error {
	p.id, p.kind = world.Namespaced(name), kind
	p.name, p.pieces = p.id, []piece{{id: p.id}}
	if !validID.MatchString(p.id) {
		return proto.Errorf(proto.InvalidArguments, "%q is not the name of a %s. list_structures shows the names.", name, kind)
	}
	return nil
}

func (p *planner) isVanilla() bool { return strings.HasPrefix(p.id, "minecraft:") }

// notFound returns the error for a name that does not exist, with similar names.
func notFound(library *volume.Library, id, kind string) error {
	wanted := path.Base(strings.TrimPrefix(strings.ToLower(id), "minecraft:"))
	var similar []string
	for _, entry := range library.Entries() {
		if entry.Kind == kind && strings.Contains(strings.ToLower(entry.Name), wanted) {
			similar = append(similar, entry.Name)
		}
	}
	hint := "list_structures shows what there is."
	if len(similar) > 0 {
		hint = "Similar: " + firstFew(similar) + "."
	}
	return proto.Errorf(proto.NotFound, "There is no %s %s. %s", kind, id, hint)
}

func firstFew(names []string) string {
	return strings.Join(names[:min(len(names), maxSuggestions)], ", ")
}

// checkCommands fails if blocks could run a command, and the caller is not an admin. subject
// starts the error's message.
func checkCommands(ctx context.Context, env *toolbox.Env, blocks *volume.Volume, subject string) error {
	if what := blocks.EmbeddedCommand(); what != "" {
		return requireAdmin(ctx, env, subject+" "+what+".")
	}
	return nil
}

// requireAdmin fails unless the caller has the admin role. why starts the error's message.
func requireAdmin(ctx context.Context, env *toolbox.Env, why string) error {
	if err := env.Require(ctx, proto.Admin); err != nil {
		return fmt.Errorf("%s %w", why, err)
	}
	return nil
}
