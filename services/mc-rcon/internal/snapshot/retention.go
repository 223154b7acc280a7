package snapshot

import (
	"slices"
	"time"
)

const day = 24 * time.Hour

// MaxSnapshots caps the number of snapshots in a store.
const MaxSnapshots = 1000

// The default size cap is a multiple of the world's size, and at least minDefaultCap.
const (
	defaultCapFactor = 3
	minDefaultCap    = 5e9
)

// tier says that among the scheduled snapshots up to an age, one is kept for each period.
type tier struct{ age, period time.Duration }

// tiers thin snapshots as they age. A period of zero keeps all. Each period is a multiple of
// the one before, so that what a later tier keeps has survived the earlier ones.
var tiers = []tier{
	{2 * time.Hour, 0},
	{2 * day, time.Hour},
	{30 * day, day},
	{26 * 7 * day, 7 * day},
	{1<<63 - 1, 28 * day},
}

// Retention says which snapshots Prune removes. The zero value removes none.
type Retention struct {
	// Thin removes scheduled snapshots as they age.
	Thin bool
	// MaxBytes caps the store's size, and with it the count. Zero means no cap.
	MaxBytes int64
}

// Cap returns the size that the store may reach with these snapshots. The default goes by the
// largest, so that wiping the world does not also push out the snapshots from before.
func (s Store) Cap(infos []Info) int64 {
	if s.MaxBytes > 0 {
		return s.MaxBytes
	}
	limit := int64(minDefaultCap)
	for _, info := range infos {
		limit = max(limit, defaultCapFactor*info.WorldBytes)
	}
	return limit
}

// newestOfEachWorld maps world folders to their last snapshot. infos are oldest first.
func newestOfEachWorld(infos []Info) map[string]Info {
	newest := map[string]Info{}
	for _, info := range infos {
		newest[info.World] = info
	}
	return newest
}

// thinned returns the ids of the scheduled snapshots that are no longer kept. Age counts from
// the world's newest snapshot, so that nothing ages while the server is switched off.
func thinned(infos []Info) (ids []string) {
	type period struct {
		world  string
		length time.Duration
		start  int64
	}
	newest, taken := newestOfEachWorld(infos), map[period]bool{}
	for _, info := range infos {
		age := newest[info.World].Time.Sub(info.Time)
		length := tiers[slices.IndexFunc(tiers, func(t tier) bool { return age <= t.age })].period
		if info.Kind != Scheduled || length == 0 {
			continue
		}
		p := period{info.World, length, info.Time.Truncate(length).Unix()}
		if taken[p] {
			ids = append(ids, info.ID)
		}
		taken[p] = true
	}
	return ids
}

// evictionOrder returns the ids that the caps may remove: first the scheduled snapshots, and then
// those that someone took or imported. Each group is in the order in which it was stored, so an
// import counts as new. It leaves out the last snapshot of each world folder.
func evictionOrder(infos []Info) []string {
	infos = slices.SortedStableFunc(slices.Values(infos), func(a, b Info) int { return a.Stored.Compare(b.Stored) })
	last := newestOfEachWorld(infos)
	var scheduled, byHand []string
	for i, info := range infos {
		switch {
		case i == len(infos)-1 || info.Kind != Imported && info.ID == last[info.World].ID:
		case info.Kind == Scheduled:
			scheduled = append(scheduled, info.ID)
		default:
			byHand = append(byHand, info.ID)
		}
	}
	return append(scheduled, byHand...)
}
