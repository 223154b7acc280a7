package build

import (
	"cmp"
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	seaLevel         = 63
	monumentFloor    = 39
	capturedMonument = "ocean_monument"
)

func init() {
	toolbox.Register("place_template", runPlaceTemplate)
	toolbox.Register("generate_piece", runGeneratePiece)
	toolbox.Register("generate_structure", runGenerateStructure)
	toolbox.Register("generate_monument", runGenerateMonument)
}

func runPlaceTemplate(ctx context.Context, env *toolbox.Env, args namedSite) (*result, error) {
	return args.build(ctx, env, func(p *planner) error { return p.useTemplate(ctx, args.Template) })
}

func runGeneratePiece(ctx context.Context, env *toolbox.Env, args namedSite) (*result, error) {
	return args.build(ctx, env, func(p *planner) error { return p.usePiece(ctx, args.Piece) })
}

func runGenerateStructure(ctx context.Context, env *toolbox.Env, args namedSite) (*result, error) {
	return args.build(ctx, env, func(p *planner) error { return p.useStructure(ctx, args.Structure) })
}

func runGenerateMonument(ctx context.Context, env *toolbox.Env, args site) (*result, error) {
	args.Y = cmp.Or(args.Y, new(toolbox.Coordinate(monumentFloor)))
	return args.build(ctx, env, func(p *planner) error {
		if _, captured := p.library.Find(capturedMonument, volume.KindTemplate); !captured {
			return p.useStructure(ctx, "minecraft:monument")
		}
		if err := p.useTemplate(ctx, capturedMonument); err != nil {
			return err
		}
		p.at.Origin = p.at.Origin.Sub(world.Pos{X: p.size.X / 2, Z: p.size.Z / 2})
		return nil
	})
}
