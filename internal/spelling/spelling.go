// Package spelling finds the name that a misspelt one was meant to be.
package spelling

import "strings"

// Nearest returns the known name that is most like name, or "" if none is close.
// Letter case, hyphens and underscores do not count, so undoId is nearest to undo_id.
// A name that contains a known one, or is part of one, is the second choice.
func Nearest(name string, known []string) (best string) {
	const maxNameBytes, shortestPart = 64, 3
	if len(name) > maxNameBytes {
		return ""
	}
	name = fold(name)
	fewest := (len(name)+1)/3 + 1 // This allows about one typo for every three letters.
	for _, candidate := range known {
		if slips := Distance(name, fold(candidate)); slips < fewest {
			best, fewest = candidate, slips
		}
	}
	if best != "" {
		return best
	}
	for _, candidate := range known {
		other := fold(candidate)
		if min(len(name), len(other)) >= shortestPart && (strings.Contains(name, other) || strings.Contains(other, name)) {
			return candidate
		}
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Distance returns the edit distance between a and b: the number of letters to add, drop or replace, and of
// neighbours to swap.
func Distance(a, b string) int {
	var before, previous []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(before[j-2], previous[j], row[j-1])
			default:
				row[j] = 1 + min(previous[j-1], previous[j], row[j-1])
			}
		}
		before, previous = previous, row
	}
	return previous[len(b)]
}
