// Package lookup resolves the names of items, quests and monsters from what a player would type.
package lookup

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Words splits a name into lower-case words without apostrophes. A plus sign
// is part of a word: "Anti-venom+" is not "Anti-venom".
func Words(name string) []string {
	return strings.FieldsFunc(spelling.Replace(strings.ToLower(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+'
	})
}

var spelling = strings.NewReplacer("'", "", "’", "", "‘", "", "`", "", "&", " and ")

// Key returns a text that is equal for names that differ only in case, spacing and punctuation.
func Key(name string) string { return strings.Join(Words(name), "") }

// An Index is a searchable set of named values. The zero Index is empty.
type Index[T comparable] struct {
	entries []entry[T]
	byKey   map[string][]entry[T]
}

type entry[T comparable] struct {
	key   string
	words []string
	value T
}

// Add lists value under name. A value may have several names.
func (x *Index[T]) Add(name string, value T) {
	if x.byKey == nil {
		x.byKey = map[string][]entry[T]{}
	}
	words := Words(name)
	e := entry[T]{strings.Join(words, ""), words, value}
	x.entries = append(x.entries, e)
	x.byKey[e.key] = append(x.byKey[e.key], e)
}

// Exact returns the values whose name has the same [Key]. Spacing breaks a tie:
// the game has both a "Yellow fin" and a "Yellowfin".
func (x *Index[T]) Exact(name string) []T {
	found, words := x.byKey[Key(name)], Words(name)
	spacedAlike := slices.DeleteFunc(slices.Clone(found), func(e entry[T]) bool { return !slices.Equal(e.words, words) })
	if len(spacedAlike) > 0 {
		return values(spacedAlike)
	}
	return values(found)
}

// Find returns what query can mean, the name with the fewest words first. A single result is
// safe to act on; several are candidates.
func (x *Index[T]) Find(query string) []T {
	words, key := Words(query), Key(query)
	if key == "" {
		return nil
	}
	if found := x.Exact(query); len(found) > 0 {
		return found
	}
	if found := x.Exact(strings.TrimSuffix(key, "s")); len(found) > 0 {
		return found
	}
	found := x.filter(func(e entry[T]) bool { return abbreviates(words, e.words) })
	if len(found) == 0 {
		return values(x.filter(func(e entry[T]) bool { return strings.Contains(e.key, key) }))
	}
	// A query wins outright if exactly one name has as many words as it does. So "dragon scim"
	// means the scimitar, and not its ornament kit. A query of one word is too vague for this rule.
	covered := func(i int) bool { return i < len(found) && len(found[i].words) == len(words) }
	if len(words) > 1 && covered(0) && !covered(1) {
		return values(found[:1])
	}
	return values(found)
}

// Similar returns up to three values whose names look like a misspelt query.
func (x *Index[T]) Similar(query string) []T {
	const threshold, most = 0.55, 3
	key := Key(query)
	scores := map[string]float64{}
	found := x.filter(func(e entry[T]) bool {
		scores[e.key] = similarity(key, e.key)
		return scores[e.key] >= threshold
	})
	slices.SortStableFunc(found, func(a, b entry[T]) int { return cmp.Compare(scores[b.key], scores[a.key]) })
	return values(found[:min(len(found), most)])
}

func (x *Index[T]) filter(keep func(entry[T]) bool) []entry[T] {
	var found []entry[T]
	for _, e := range x.entries {
		if keep(e) {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, func(a, b entry[T]) int {
		return cmp.Or(cmp.Compare(len(a.words), len(b.words)), cmp.Compare(a.key, b.key))
	})
	return found
}

func values[T comparable](entries []entry[T]) []T {
	var distinct []T
	seen := map[T]bool{}
	for _, e := range entries {
		if !seen[e.value] {
			seen[e.value] = true
			distinct = append(distinct, e.value)
		}
	}
	return distinct
}

// abbreviates reports whether each word of query starts a word of name, in order.
func abbreviates(query, name []string) bool {
	for _, word := range name {
		if len(query) > 0 && strings.HasPrefix(word, query[0]) {
			query = query[1:]
		}
	}
	return len(query) == 0
}

// similarity is the share of letter pairs that a and b have in common, 0 to 1.
func similarity(a, b string) float64 {
	shared := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a)-1, len(b)-1, 1))
}
