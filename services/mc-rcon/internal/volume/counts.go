package volume

import (
	"cmp"
	"maps"
	"slices"
)

// CommonestFirst returns the ids of counts, from the highest count down.
func CommonestFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// KeepCommonest deletes all but the highest counts, and returns how many it deleted.
func KeepCommonest(counts map[string]int, limit int) (deleted int) {
	rest := CommonestFirst(counts)[min(len(counts), limit):]
	for _, id := range rest {
		delete(counts, id)
	}
	return len(rest)
}
