package live

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

type countArgs struct {
	Selector  string `json:"selector"`
	At        string `json:"at"`
	Dimension string `json:"dimension"`
}

type countResult struct {
	Count int    `json:"count"`
	Note  string `json:"note,omitempty"`
}

func init() { toolbox.Register("count_entities", runCountEntities) }

func runCountEntities(ctx context.Context, env *toolbox.Env, in countArgs) (countResult, error) {
	if !policy.IsEntity(in.Selector) {
		return countResult{}, proto.Errorf(proto.InvalidArguments, "%.80q is not one selector. Use one such as @e[type=cat,distance=..48].", in.Selector)
	}
	if strings.HasPrefix(in.Selector, "@s") {
		return countResult{}, proto.Errorf(proto.InvalidArguments, "@s matches nothing here, because no entity runs the command. Use @e or @a.")
	}
	server := game.Server(env.Command)
	from, err := in.place(ctx, server)
	if err != nil {
		return countResult{}, err
	}
	count, err := server.Count(ctx, from, in.Selector)
	result := countResult{Count: count}
	if count == 0 && mcname.IsAccount(in.Selector) {
		result.Note = fmt.Sprintf("The game took %s as a player's name. To count a kind of entity, use @e[type=%[1]s].", in.Selector)
	}
	return result, err
}

const coordinate = `(-?\d{1,8}(?:\.\d+)?)`

var coordinates = regexp.MustCompile(`^` + coordinate + `[ ,]+` + coordinate + `[ ,]+` + coordinate + `$`)

// place returns where distances are measured from, or nil for the spawn.
func (in countArgs) place(ctx context.Context, server game.Server) (*game.Place, error) {
	match := coordinates.FindStringSubmatch(in.At)
	switch {
	case match != nil:
		dimension, err := world.DimensionID(in.Dimension)
		place := game.Place{Dimension: dimension}
		for i, axis := range []*float64{&place.X, &place.Y, &place.Z} {
			*axis, _ = strconv.ParseFloat(match[i+1], 64) // The pattern admits only numbers.
		}
		return &place, err
	case in.Dimension != "":
		return nil, proto.Errorf(proto.InvalidArguments, `dimension goes with at="x y z". A player's own dimension is found by itself.`)
	case in.At == "":
		return nil, nil
	case !mcname.IsAccount(in.At):
		return nil, proto.Errorf(proto.InvalidArguments, `at is %q. Use a player's account name, or three numbers such as "100 64 -20".`, in.At)
	}
	place, err := server.Locate(ctx, in.At)
	return &place, err
}
