package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	trialSpawner       = "minecraft:trial_spawner"
	defaultTrialRadius = 128
	maxTrialSpawners   = 20_000
	maxListed          = 500
)

type trialArgs struct {
	Player string `json:"player"`
	Radius int    `json:"radius"`
}

type spawner struct {
	world.Pos
	Dimension string `json:"dimension"`
}

type trialReport struct {
	Found         int `json:"found"`
	Reset         int `json:"reset"`
	NotInCooldown int `json:"not_in_cooldown"`
	NotLoaded     int `json:"not_loaded"`
	// Spawners are the first 500 that were reset.
	Spawners []spawner         `json:"spawners"`
	Note     string            `json:"note,omitempty"`
	Files    toolbox.Freshness `json:"files"`
	world.Damage
}

func init() { toolbox.Register("reset_trial_spawners", runResetTrialSpawners) }

func runResetTrialSpawners(ctx context.Context, env *toolbox.Env, in trialArgs) (report trialReport, err error) {
	server := game.Server(env.Command)
	searches, err := in.searches(ctx, server)
	if err != nil {
		return report, err
	}
	spawners, err := report.find(ctx, env, searches)
	if err != nil {
		return report, err
	}
	report.Found, report.Spawners = len(spawners), []spawner{}
	for i, s := range spawners {
		if err := report.reset(ctx, server, s); err != nil {
			return report, fmt.Errorf("Stopped after resetting %d trial spawners. %w", report.Reset, err)
		}
		env.Progress(i+1, len(spawners), "Checking trial spawners")
	}
	if report.NotLoaded > 0 {
		report.Note = "Spawners in chunks that are not loaded cannot be checked. Run this again with a player near them."
	}
	return report, nil
}

type search struct {
	dimension string
	area      world.Area
}

// searches returns the areas to search: around the named player, around everyone online, or
// the whole overworld.
func (in trialArgs) searches(ctx context.Context, server game.Server) ([]search, error) {
	names := []string{in.Player}
	if in.Player == "" {
		players, err := server.Players(ctx) // This also finds out before a long scan that the server is down.
		if err != nil || in.Radius == 0 {
			return []search{{dimension: world.Overworld}}, err
		}
		if names = slices.DeleteFunc(players.Names, func(name string) bool { return !mcname.IsAccount(name) }); len(names) == 0 {
			return nil, proto.Errorf(proto.NotFound, "Nobody is online to measure the radius from. Leave it out to search the whole overworld.")
		}
	}
	var searches []search
	for _, name := range names {
		place, err := server.Locate(ctx, name)
		if err != nil {
			return nil, err
		}
		at := place.Block()
		searches = append(searches, search{place.Dimension, world.Around(at.X, at.Z, cmp.Or(in.Radius, defaultTrialRadius))})
	}
	return searches, nil
}

// find returns the trial spawners in the areas. It reads the world's files, because no command
// can search for a block.
func (r *trialReport) find(ctx context.Context, env *toolbox.Env, searches []search) (found []spawner, err error) {
	if _, r.Files, err = env.FreshWorld(ctx); err != nil {
		return nil, err
	}
	for _, s := range searches {
		dimension, err := env.Dimension(s.dimension)
		if err != nil {
			return nil, err
		}
		damage, err := dimension.BlockEntities(ctx, world.Scan{Area: s.area, Progress: env.Progress}, func(block world.BlockEntity) {
			if block.ID == trialSpawner && len(found) <= maxTrialSpawners {
				found = append(found, spawner{block.Pos, s.dimension})
			}
		})
		if err != nil {
			return nil, err
		}
		r.Merge(damage)
	}
	if len(found) > maxTrialSpawners {
		return nil, proto.Errorf(proto.TooLarge, "There are more than %d trial spawners to check. Give a player, or a smaller radius.", maxTrialSpawners)
	}
	slices.SortFunc(found, func(a, b spawner) int {
		return cmp.Or(strings.Compare(a.Dimension, b.Dimension), a.Compare(b.Pos))
	})
	return slices.Compact(found), nil
}

// reset ends one spawner's cooldown. It checks the spawner's phase first, because the other
// phases use the same timer.
func (r *trialReport) reset(ctx context.Context, server game.Server, s spawner) error {
	cooling, err := server.BlockIs(ctx, s.Dimension, s.Pos, trialSpawner+"[trial_spawner_state=cooldown]")
	switch {
	case errors.Is(err, game.ErrNotLoaded):
		r.NotLoaded++
		return nil
	case err != nil:
		return err
	case !cooling:
		r.NotInCooldown++
		return nil
	}
	command := game.In(s.Dimension, fmt.Sprintf("data merge block %d %d %d {cooldown_ends_at:0L}", s.X, s.Y, s.Z))
	reply, err := server.Run(ctx, command)
	if err != nil {
		return err
	}
	// "Nothing changed" counts as success: an earlier reset is still waiting for the spawner to tick.
	if !strings.HasPrefix(reply, "Modified block data") && !strings.HasPrefix(reply, "Nothing changed") {
		return game.Unrecognised(command, reply)
	}
	r.Reset++
	if len(r.Spawners) < maxListed {
		r.Spawners = append(r.Spawners, s)
	}
	return nil
}
