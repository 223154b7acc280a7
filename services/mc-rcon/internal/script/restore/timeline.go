package restore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot/presence"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	// nearRadius is how many blocks from a change a player counts as near. It allows for the distance
	// that a player covers between two samples.
	nearRadius = 48
	// A result has at most maxPeriods periods, each with at most maxVisitors players.
	maxPeriods, maxVisitors = 8, 10
)

// A period is the time between two snapshots in which some of the changes first appeared.
type period struct {
	// After is the last snapshot without them, and Before the first with them. Before is nil if
	// they came after the latest snapshot.
	After  moment  `json:"after"`
	Before *moment `json:"before,omitempty"`
	// Changed counts the blocks, Containers those that lost items, and Entities those that
	// went or lost items.
	Changed    int       `json:"changed"`
	Containers int       `json:"containers,omitempty"`
	Entities   int       `json:"entities,omitempty"`
	Box        world.Box `json:"box"`
	// Near is nil unless the caller is an admin.
	Near        []presence.Visitor `json:"near,omitzero"`
	NearOmitted int                `json:"near_omitted,omitempty"`
}

func (p period) size() int { return p.Changed + p.Containers + p.Entities }

// findings are what a timeline dates: changed blocks, containers that lost items, and entities that
// are gone or lost items.
type findings struct {
	blocks, containers []world.Pos
	entities           []entity
}

func (f findings) bounds() (b world.Bounds) {
	for _, list := range [][]world.Pos{f.blocks, f.containers} {
		for _, p := range list {
			b.AddPos(p)
		}
	}
	for _, e := range f.entities {
		b.AddPos(e.Pos)
	}
	return b
}

// split returns the findings that a comparison and the entities of its time show too, and the rest.
func (f findings) split(c *comparison, entities map[string]entity) (shown, rest findings) {
	shown.blocks, rest.blocks = partition(f.blocks, func(p world.Pos) bool { return c.at(p) == changed })
	shown.containers, rest.containers = partition(f.containers, c.lostItemsAt)
	shown.entities, rest.entities = partition(f.entities, func(e entity) bool { return e.isHarmedIn(entities) })
	return shown, rest
}

// partition reorders a list in place, and returns the entries that pass a test and those that do not.
func partition[T any](list []T, test func(T) bool) (passed, failed []T) {
	count := 0
	for i, p := range list {
		if test(p) {
			list[i], list[count] = list[count], p
			count++
		}
	}
	return list[:count], list[count:]
}

// timeline returns the periods in which the findings appeared, oldest first.
func (s *session) timeline(ctx context.Context, f findings) ([]period, error) {
	history := []snapshot.Info{s.then.Info}
	first := slices.IndexFunc(s.sameLand, func(info snapshot.Info) bool { return info.ID == s.then.ID })
	for _, info := range s.sameLand[first+1:] {
		if info.MayBeOf(s.world.Dir()) {
			history = append(history, info)
		}
	}
	return s.bisect(ctx, history, nil, f)
}

// bisect dates findings by binary search. The first snapshot of history does not show them, and end
// does. A nil end is the present. It reads only as many of the snapshots in between as it takes to
// tell.
func (s *session) bisect(ctx context.Context, history []snapshot.Info, end *moment, f findings) ([]period, error) {
	where := f.bounds()
	if !where.Found {
		return nil, nil
	} else if len(history) == 1 {
		return []period{{After: momentOf(history[0]), Before: end, Changed: len(f.blocks), Containers: len(f.containers), Entities: len(f.entities), Box: where.Box}}, nil
	}
	middle := len(history) / 2
	shown, rest, err := s.splitAt(ctx, history[middle], f)
	// A damaged snapshot is skipped, which only makes the period longer.
	if err != nil && ctx.Err() == nil {
		return s.bisect(ctx, slices.Delete(slices.Clone(history), middle, middle+1), end, f)
	} else if err != nil {
		return nil, err
	}
	earlier, err := s.bisect(ctx, history[:middle], new(momentOf(history[middle])), shown)
	if err != nil {
		return nil, err
	}
	later, err := s.bisect(ctx, history[middle:], end, rest)
	return append(earlier, later...), err
}

// splitAt returns the findings that a later snapshot has already, and the rest.
func (s *session) splitAt(ctx context.Context, info snapshot.Info, f findings) (shown, rest findings, err error) {
	later, err := s.reader.Open(info.ID)
	if err != nil {
		return shown, rest, err
	}
	p := s.pairWith(ctx, later.Chunks(ctx, s.now.ID, world.TerrainFolder))
	box := f.bounds().Box
	entities, err := findEntities(ctx, f.entities, box, later.Chunks(ctx, s.now.ID, world.EntitiesFolder), p.now, &p.Damage)
	if err != nil {
		return shown, rest, err
	}
	c, err := p.compare(ctx, box)
	if err == nil && (p.DamagedTotal > 0 || p.vanished > 0) {
		err = snapshot.ErrDamaged
	}
	if err != nil {
		return shown, rest, err
	}
	shown, rest = f.split(c, entities)
	return shown, rest, nil
}

// largestPeriods returns the periods with the most changes, oldest first.
func largestPeriods(periods []period) (kept []period, omitted int) {
	slices.SortStableFunc(periods, func(a, b period) int { return cmp.Compare(b.size(), a.size()) })
	kept, omitted = lists.First(periods, maxPeriods)
	slices.SortStableFunc(kept, func(a, b period) int { return a.After.Time.Compare(b.After.Time) })
	return kept, omitted
}

// addVisitors fills in who was near in each period, and returns a note on the limits of that answer.
func (s *session) addVisitors(ctx context.Context, periods []period) (note string) {
	var unsampled, incomplete bool
	for i := range periods {
		p := &periods[i]
		query := presence.Query{Dimension: s.now.ID, Box: p.Box, Radius: nearRadius, From: p.After.Time, To: time.Now()}
		if p.Before != nil {
			query.To = p.Before.Time
		}
		answer, err := s.env.Snapshots.Positions().Near(ctx, query)
		if err != nil {
			return "Who was near is not known: " + err.Error() + "."
		}
		p.Near, p.NearOmitted = lists.First(answer.Visitors, maxVisitors)
		unsampled = unsampled || answer.Sampled == 0
		incomplete = incomplete || answer.Capped || time.Since(query.From) > presence.Kept
	}
	n := toolbox.Notes{Note: "near shows presence, not proof: positions are sampled every 10 seconds while Waygate runs, so a short visit can be missed, and being there is not doing it."}
	if unsampled {
		n.AddNote("For some period no position was recorded anywhere: nobody was online, or Waygate was not sampling.")
	}
	if incomplete {
		n.AddNote("Some positions are missing, because they are kept for 30 days and up to a daily limit.")
	}
	return n.Note
}
