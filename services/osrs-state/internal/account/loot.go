package account

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	maxLootRecords = 2000
	// maxSourceSpans is how many spans one record keeps before neighbours are merged.
	maxSourceSpans = 100
	// maxSpanWeight caps the spans of all records together, at about 250 KB. A span's weight is its
	// number of drops plus spanOverhead.
	maxSpanWeight = 20_000
	spanOverhead  = 8
	// lootLag is longer than RuneLite takes to save a kill.
	lootLag = 15 * time.Minute
)

// Loot holds the running totals of RuneLite's Loot Tracker, and how they grew.
type Loot struct {
	Sources []LootRecord `json:"sources"`
}

// LootRecord is one running total. A source gets another record when the player resets it, or plays on a second PC,
// because its first kill then differs.
type LootRecord struct {
	plugin.LootSource
	// Spans has the differences between successive reads of the total, oldest first.
	Spans []LootSpan `json:"spans,omitempty"`
	// BeforeSpans is the time of the last kill that is in no span. It is set with the first span.
	BeforeSpans time.Time `json:"beforeSpans,omitzero"`

	// grewAfter is a time up to which the total had not yet grown, or zero if that is unknown. It
	// is set only during a merge.
	grewAfter time.Time
}

// LootSpan is the loot of some consecutive kills.
type LootSpan struct {
	From  time.Time         `json:"from"` // No kill is earlier than this.
	To    time.Time         `json:"to"`   // It is the time of the last kill.
	Kills int64             `json:"kills"`
	Drops []plugin.Quantity `json:"drops"`
}

// LootLog is all that is known of one source.
type LootLog struct {
	Type, Name string
	Spans      []LootSpan // They are ordered by their ends.
	Capped     bool       // It is true if a quantity has reached the most that RuneLite counts.
}

// LootLogs returns the log of each source, ordered by type and name.
func (a *Account) LootLogs() (logs []LootLog) {
	if a.Loot == nil {
		return nil
	}
	for _, record := range a.Loot.Value.Sources { // The records of one source are neighbours.
		if n := len(logs); n == 0 || logs[n-1].Type != record.Type || logs[n-1].Name != record.Name {
			logs = append(logs, LootLog{Type: record.Type, Name: record.Name})
		}
		log := &logs[len(logs)-1]
		if rest := record.unwatched(); rest.Kills > 0 {
			log.Spans = append(log.Spans, rest)
		}
		log.Spans = append(log.Spans, record.Spans...)
		slices.SortStableFunc(log.Spans, func(a, b LootSpan) int { return a.To.Compare(b.To) })
		log.Capped = log.Capped || slices.ContainsFunc(record.Drops, func(q plugin.Quantity) bool { return q.Count() >= math.MaxInt32 })
	}
	return logs
}

// unwatched returns the part of the total that no span accounts for.
func (r LootRecord) unwatched() LootSpan {
	watched := SumSpans(r.Spans)
	rest := LootSpan{From: r.First, To: r.Last, Kills: r.Kills - watched.Kills, Drops: addDrops(r.Drops, watched.Drops, -1)}
	if len(r.Spans) > 0 {
		rest.To = r.BeforeSpans
	}
	return rest
}

// SumSpans returns one span with the kills and drops of all.
func SumSpans(spans []LootSpan) LootSpan {
	var sum LootSpan
	var drops []plugin.Quantity
	for i, span := range spans {
		if i == 0 || span.From.Before(sum.From) {
			sum.From = span.From
		}
		sum.To = times.Later(sum.To, span.To)
		sum.Kills, drops = sum.Kills+span.Kills, append(drops, span.Drops...)
	}
	sum.Drops = addDrops(nil, drops, 1)
	return sum
}

// addDrops returns a + sign×b, ordered by id, without the items of which none is left.
func addDrops(a, b []plugin.Quantity, sign int64) []plugin.Quantity {
	counts := make(map[int64]int64, len(a))
	for _, q := range a {
		counts[q[0]] += q.Count()
	}
	for _, q := range b {
		counts[q[0]] += sign * q.Count()
	}
	sum := make([]plugin.Quantity, 0, len(counts))
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		if counts[id] > 0 {
			sum = append(sum, plugin.Quantity{id, counts[id]})
		}
	}
	return sum
}

func lootOf(o Observation, loot plugin.Loot) Loot {
	records := make([]LootRecord, len(loot.Sources))
	for i, source := range loot.Sources {
		records[i] = LootRecord{LootSource: source}
		if o.Watched {
			records[i].grewAfter = o.Clock.Add(-lootLag).Truncate(time.Millisecond)
		}
	}
	return Loot{Sources: records}
}

// fillLoot keeps the records of both versions, and notes how those that they share have grown.
func fillLoot(_ *rows, older, newer Loot) Loot {
	identity := func(a, b LootRecord) int { return cmp.Or(strings.Compare(a.Key(), b.Key()), a.First.Compare(b.First)) }
	all := slices.Concat(older.Sources, newer.Sources)
	slices.SortStableFunc(all, func(a, b LootRecord) int {
		return cmp.Or(identity(a, b), a.Last.Compare(b.Last), cmp.Compare(a.Kills, b.Kills))
	})
	var records []LootRecord
	for _, record := range all {
		if n := len(records); n > 0 && identity(records[n-1], record) == 0 {
			records[n-1] = grow(records[n-1], record)
		} else {
			records = append(records, record)
		}
		records[len(records)-1].grewAfter = time.Time{}
	}
	if len(records) > maxLootRecords {
		slices.SortFunc(records, func(a, b LootRecord) int { return b.Last.Compare(a.Last) })
		records = records[:maxLootRecords]
		slices.SortFunc(records, identity)
	}
	trimSpans(records)
	return Loot{Sources: records}
}

// grow returns the later of two reads of one total, with the spans that lead up to it.
func grow(earlier, later LootRecord) LootRecord {
	switch gained := later.Kills - earlier.Kills; {
	case len(later.Spans) > 0 || gained < 0:
	case gained == 0:
		later.Spans, later.BeforeSpans = earlier.Spans, earlier.BeforeSpans
	default:
		span := LootSpan{From: earlier.Last, To: later.Last, Kills: gained, Drops: addDrops(later.Drops, earlier.Drops, -1)}
		// A last kill before that time came from another PC, through RuneLite's cloud sync.
		if later.grewAfter.After(span.From) && later.grewAfter.Before(span.To) {
			span.From = later.grewAfter
		}
		later.Spans, later.BeforeSpans = append(slices.Clip(earlier.Spans), span), earlier.BeforeSpans
		if len(earlier.Spans) == 0 {
			later.BeforeSpans = earlier.Last
		}
	}
	return later
}

// trimSpans merges spans until they are within their caps, starting with the record that has most. No loot is lost,
// only the knowledge of when it came.
func trimSpans(records []LootRecord) {
	for {
		weight, most := 0, 0
		for i, record := range records {
			for _, span := range record.Spans {
				weight += spanOverhead + len(span.Drops)
			}
			if len(record.Spans) > len(records[most].Spans) {
				most = i
			}
		}
		if weight == 0 || weight <= maxSpanWeight && len(records[most].Spans) <= maxSourceSpans {
			return
		}
		records[most].Spans = mergeClosest(records[most].Spans)
	}
}

// mergeClosest merges the two neighbours that cover the least time for their age, so that recent spans stay fine. A
// lone span is dropped, and so joins the rest of its total.
func mergeClosest(spans []LootSpan) []LootSpan {
	if len(spans) < 2 {
		return nil
	}
	newest := spans[len(spans)-1].To
	best, least := 0, math.Inf(1)
	for i := range len(spans) - 1 {
		length := spans[i+1].To.Sub(spans[i].From).Seconds()
		if score := length / (newest.Sub(spans[i].From).Seconds() + 1); score < least {
			best, least = i, score
		}
	}
	return slices.Concat(spans[:best], []LootSpan{SumSpans(spans[best : best+2])}, spans[best+2:])
}
