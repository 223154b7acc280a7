package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/isometric"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("diff_area", runDiffArea) }

// These limits keep a result within its size.
const (
	maxBlockKinds = 40
	maxItemKinds  = 50
	maxHolders    = 12
	maxEntities   = 30
)

type diffArgs struct {
	areaArgs
	From isometric.Corner `json:"from"`
}

// diffResult is the result of diff_area. It has areaDiff with a box, and Places without one.
type diffResult struct {
	moment
	Dimension string `json:"dimension"`
	// Changed counts the blocks that differ, apart from growth and decay, which Natural counts.
	Changed int `json:"changed"`
	Natural int `json:"natural"`
	*areaDiff
	Places []place `json:"places,omitzero"`
	// Omitted says, for each list that was cut, how many entries it lacks.
	Omitted map[string]int `json:"omitted,omitempty"`
	coverage
	Files toolbox.Freshness `json:"files"`
	toolbox.Notes
}

type areaDiff struct {
	// ChangedBox is around the changed blocks, and the containers and entities that are listed.
	ChangedBox *world.Box `json:"changed_box,omitempty"`
	// Removed and Added count blocks by id. Altered counts those that kept their id.
	Removed       map[string]int     `json:"removed"`
	Added         map[string]int     `json:"added"`
	Altered       map[string]int     `json:"altered"`
	NaturalBlocks map[string]int     `json:"natural_blocks"`
	MissingItems  []item.Description `json:"missing_items"`
	Containers    []loss             `json:"containers"`
	EntitiesGone  []entity           `json:"entities_gone"`
	When          []period           `json:"when"`
}

func runDiffArea(ctx context.Context, env *toolbox.Env, args diffArgs) (*diffResult, error) {
	s, box, err := args.open(ctx, env)
	if err != nil {
		return nil, err
	}
	defer s.close()
	terrain := s.now.ChunkReader()
	defer terrain.Close()
	p := s.pairWith(ctx, terrain)

	result := &diffResult{moment: momentOf(s.then.Info), Dimension: s.now.ID, Omitted: map[string]int{}, Files: s.files, Notes: s.caveats()}
	if box == nil {
		err = s.findPlaces(ctx, p, result)
	} else {
		err = s.describeArea(ctx, p, *box, args.From, result)
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(result.Omitted, func(_ string, count int) bool { return count == 0 })
	result.coverage = p.coverage
	result.AddNote(p.note())
	return result, nil
}

// describeArea fills in the result for a box.
func (s *session) describeArea(ctx context.Context, p *pair, box world.Box, from isometric.Corner, r *diffResult) error {
	c, err := p.compare(ctx, box)
	if err != nil {
		return err
	}
	found := findings{blocks: r.countBlocks(c)}
	lost := c.losses()
	for _, holder := range lost.holders {
		found.containers = append(found.containers, holder.Pos)
	}
	var gone []entity
	if gone, found.entities, err = s.compareEntities(ctx, box, p, lost); err != nil {
		return err
	}
	slices.SortStableFunc(lost.holders, func(a, b loss) int { return b.count - a.count })
	r.Containers, r.Omitted["containers"] = lists.First(lost.holders, maxHolders)
	r.MissingItems, r.Omitted["missing_items"] = lists.First(describe(lost.total()), maxItemKinds)
	r.EntitiesGone, r.Omitted["entities_gone"] = lists.First(gone, maxEntities)

	periods, err := s.timeline(ctx, found)
	if err != nil {
		return err
	}
	r.When, r.Omitted["when"] = largestPeriods(periods)
	where := found.bounds()
	if !where.Found {
		r.AddNote(tryEarlier)
		return nil
	}
	r.ChangedBox = &where.Box
	if s.env.Who().Role.Allows(proto.Admin) {
		r.AddNote(s.addVisitors(ctx, r.When))
	} else {
		r.AddNote("Who was near is shown only to the admin role.")
	}

	drawn := findings{blocks: found.blocks, containers: found.containers}.bounds()
	if !drawn.Found { // Entities are not drawn.
		return nil
	}
	then, now, err := p.sides(ctx, drawn.Box)
	if err != nil {
		return err
	}
	from = cmp.Or(from, bestCorner(now, slices.Concat(found.blocks, found.containers)))
	s.attachPicture(&r.Notes,
		isometric.Panel{Title: r.Time.Format("2006-01-02 15:04"), Volume: then, From: from},
		isometric.Panel{Title: "Now, new blocks in red", Volume: now, From: from, Highlight: func(p world.Pos) bool { return c.at(p) == changed }})
	return nil
}

// countBlocks fills in the counts of blocks, and returns the positions of the changed ones.
func (r *diffResult) countBlocks(c *comparison) (positions []world.Pos) {
	r.areaDiff = &areaDiff{Removed: map[string]int{}, Added: map[string]int{}, Altered: map[string]int{}, NaturalBlocks: map[string]int{}}
	for p, verdict := range c.differences() {
		then, now := c.stateThen(p), c.stateNow(p)
		if verdict == natural {
			if r.Natural++; now.IsAir() {
				now = then
			}
			r.NaturalBlocks[now.Name]++
			continue
		}
		positions = append(positions, p)
		if then.Name == now.Name {
			r.Altered[then.Name]++
			continue
		}
		if !then.IsAir() {
			r.Removed[then.Name]++
		}
		if !now.IsAir() {
			r.Added[now.Name]++
		}
	}
	r.Changed = len(positions)
	for name, counts := range map[string]map[string]int{"removed": r.Removed, "added": r.Added, "altered": r.Altered, "natural_blocks": r.NaturalBlocks} {
		r.Omitted[name] = volume.KeepCommonest(counts, maxBlockKinds)
	}
	return positions
}
