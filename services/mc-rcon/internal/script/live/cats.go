package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// The game's rules for village cats.
const (
	catRange        = 48 // The game looks this far for beds, and this far sideways for cats.
	catHeightRange  = 8
	leastBeds       = 5
	mostCats        = 4
	villageSections = 2
	loadedRange     = 31 + 10 // This is the furthest spot tried, plus the margin around it.
)

const catNote = "Measured where the player stands. Once a minute the game picks a random player and tries one spot 8 to 31 blocks away on both X and Z, at that player's height; it must also have room and ground for a cat."

var jobSites = strings.Fields("armorer butcher cartographer cleric farmer fisherman fletcher leatherworker librarian mason shepherd toolsmith weaponsmith")

// condition is one rule. Holds and Value are null when it could not be checked.
type condition struct {
	Name        string `json:"name"`
	Requirement string `json:"requirement"`
	Value       any    `json:"value"`
	Holds       *bool  `json:"holds"`
	Unknown     string `json:"unknown,omitempty"`
}

func checked(name, requirement string, value any, holds bool) condition {
	return condition{Name: name, Requirement: requirement, Value: value, Holds: &holds}
}

type catReport struct {
	Player string `json:"player"`
	game.Place
	// CanSpawn is null when no condition fails, but some could not be checked.
	CanSpawn   *bool              `json:"can_spawn"`
	Conditions []condition        `json:"conditions"`
	Note       string             `json:"note"`
	Files      *toolbox.Freshness `json:"files,omitempty"`
	world.Damage
}

type playerArgs struct {
	Player string `json:"player"`
}

func init() { toolbox.Register("cat_spawn_check", runCatSpawnCheck) }

func runCatSpawnCheck(ctx context.Context, env *toolbox.Env, in playerArgs) (report catReport, err error) {
	server := game.Server(env.Command)
	report = catReport{Player: in.Player, Note: catNote}
	if report.Place, err = server.Locate(ctx, in.Player); err != nil {
		return report, err
	}
	if err := report.askServer(ctx, server); err != nil {
		return report, err
	}
	if err := report.readVillage(ctx, env); err != nil {
		return report, err
	}
	failed := slices.ContainsFunc(report.Conditions, func(c condition) bool { return c.Holds != nil && !*c.Holds })
	if failed || !slices.ContainsFunc(report.Conditions, func(c condition) bool { return c.Holds == nil }) {
		report.CanSpawn = new(!failed)
	}
	return report, nil
}

// askServer adds the conditions that commands can check.
func (r *catReport) askServer(ctx context.Context, server game.Server) error {
	spawning, err := server.MobSpawning(ctx)
	if err != nil {
		return err
	}
	at, loaded := r.Block(), true
	for _, corner := range [][2]int{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}} {
		here, err := server.Loaded(ctx, r.Dimension, world.Pos{X: at.X + corner[0]*loadedRange, Z: at.Z + corner[1]*loadedRange}.Chunk())
		if err != nil {
			return err
		}
		loaded = loaded && here
	}
	box := fmt.Sprintf("@e[type=minecraft:cat,x=%d,y=%d,z=%d,dx=%d,dy=%d,dz=%d]",
		at.X-catRange, at.Y-catHeightRange, at.Z-catRange, 2*catRange, 2*catHeightRange, 2*catRange)
	cats, err := server.Count(ctx, &r.Place, box)
	if err != nil {
		return err
	}
	r.Conditions = append(r.Conditions,
		checked("dimension", "the overworld", r.Dimension, r.Dimension == world.Overworld),
		checked("mob_spawning", "the game rule for mob spawning is on", spawning, spawning),
		checked("chunks_loaded", "the chunks around every spot that the game may try are loaded", loaded, loaded),
		checked("cats", "fewer than 5 cats, tame ones included, within 48 blocks sideways and 8 up or down", cats, cats <= mostCats),
	)
	return nil
}

// readVillage adds the conditions that only the world's files can tell.
func (r *catReport) readVillage(ctx context.Context, env *toolbox.Env) error {
	claimed, beds, err := r.countClaims(ctx, env)
	if err != nil && proto.CodeOf(err) != proto.NotConfigured {
		return err
	}
	for _, c := range []condition{
		checked("village", "a bed, bell or job site that a villager has claimed, within 2 sections of 16 blocks", claimed, claimed > 0),
		checked("claimed_beds", "at least 5 beds that villagers have claimed, within 48 blocks", beds, beds >= leastBeds),
	} {
		switch {
		case err != nil:
			c.Value, c.Holds, c.Unknown = nil, nil, err.Error()
		case r.DamagedTotal > 0 && !*c.Holds:
			c.Holds, c.Unknown = nil, "Some chunks could not be read, so the value may be too low."
		}
		r.Conditions = append(r.Conditions, c)
	}
	return nil
}

// countClaims counts the claimed points of interest that make the player's position part of a
// village, and the claimed beds in range.
func (r *catReport) countClaims(ctx context.Context, env *toolbox.Env) (village, beds int, err error) {
	dimension, files, err := env.FreshDimension(ctx, r.Dimension)
	if err != nil {
		return 0, 0, err
	}
	r.Files = &files
	at := r.Block()
	reach := world.Pos{X: catRange, Z: catRange} // This also covers the 2 sections that make a village.
	area := world.Under(world.Between(at.Add(reach), at.Sub(reach)))
	r.Damage, err = dimension.PointsOfInterest(ctx, world.Scan{Area: area}, func(poi world.PointOfInterest) {
		if !isClaimed(poi) {
			return
		}
		if max(abs(poi.Pos.X>>4-at.X>>4), abs(poi.Pos.Y>>4-at.Y>>4), abs(poi.Pos.Z>>4-at.Z>>4)) <= villageSections {
			village++
		}
		if world.Namespaced(poi.Type) == "minecraft:home" && poi.Pos.DistanceSquared3D(at) <= catRange*catRange {
			beds++
		}
	})
	return village, beds, err
}

// isClaimed reports whether a villager has claimed a bed, bell or job site.
func isClaimed(poi world.PointOfInterest) bool {
	const bellTickets = 32
	switch kind := strings.TrimPrefix(poi.Type, "minecraft:"); {
	case kind == "meeting":
		return poi.FreeTickets < bellTickets
	case kind == "home" || slices.Contains(jobSites, kind):
		return poi.FreeTickets == 0
	}
	return false
}

func abs(n int) int { return max(n, -n) }
