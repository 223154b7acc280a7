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
	toolbox.Register("place_template", byName((*planner).useTemplate))
	toolbox.Register("generate_piece", byName((*planner).usePiece))
	toolbox.Register("generate_structure", byName((*planner).useStructure))
	toolbox.Register("generate_monument", runGenerateMonument)
}

// byName returns the script that builds what its arguments name. use tells the planner what the name means.
func byName(use func(*planner, context.Context, string) error) func(context.Context, *toolbox.Env, namedSite) (*result, error) {
	return func(ctx context.Context, env *toolbox.Env, args namedSite) (*result, error) {
		return args.build(ctx, env, func(p *planner) error { return use(p, ctx, cmp.Or(args.Template, args.Piece, args.Structure)) })
	}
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
