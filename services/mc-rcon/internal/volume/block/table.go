package block

import (
	"cmp"
	_ "embed" // blocks.txt is built in.
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// tableVersion is the data version of 26.1.2, the last release whose blocks are all in the table.
const tableVersion = 4790

const maxSuggestions = 4

//go:embed blocks.txt
var tableText string

// facts are what the table says of one block.
type facts struct {
	passable bool
	// properties maps each property to its values, of which the first is the default.
	properties map[string][]string
	// The block exists from the data version since until just before until. Zero means no limit.
	since, until int
}

func (f facts) existsIn(dataVersion int) bool {
	return dataVersion == 0 || f.since <= dataVersion && (f.until == 0 || dataVersion < f.until)
}

// table maps the game's block ids to their facts. It is parsed when it is first needed.
var table = sync.OnceValue(func() map[string]facts {
	all := map[string]facts{}
	var group facts
	for line := range strings.Lines(tableText) {
		switch words := strings.Fields(line); line[0] {
		case '#':
		case ' ':
			for _, word := range words {
				word, until, _ := strings.Cut(word, "<")
				name, since, _ := strings.Cut(word, ">")
				group.since, _ = strconv.Atoi(since) // No number gives zero.
				group.until, _ = strconv.Atoi(until)
				all["minecraft:"+name] = group
			}
		default:
			group = facts{passable: words[0] == "passable", properties: map[string][]string{}}
			for _, property := range words[1:] {
				key, values, _ := strings.Cut(property, "=")
				group.properties[key] = strings.Split(values, "|")
			}
		}
	}
	return all
})

// Check fails unless a server of the data version has the block and its properties; 0 means that
// the version is not known. certain is false if only the server can tell, because the block may
// be a mod's or newer than the table. The error then says what is wrong if the server agrees.
func Check(state world.State, dataVersion int) (certain bool, err error) {
	known, listed := table()[state.Name]
	isCovered := dataVersion != 0 && dataVersion <= tableVersion
	switch {
	case !listed:
		return isCovered && strings.HasPrefix(state.Name, "minecraft:"), fmt.Errorf("there is no block %s%s", state.Name, suggest(state.Name, dataVersion))
	case dataVersion != 0 && dataVersion < known.since:
		return true, fmt.Errorf("%s needs Minecraft %s, and the server has %s", state.Name, Release(known.since), Release(dataVersion))
	case !known.existsIn(dataVersion):
		return true, fmt.Errorf("%s is called %s in Minecraft %s", state.Name, state.Upgraded(0, dataVersion).Name, Release(dataVersion))
	}
	for _, field := range state.Properties.Compound() {
		values := known.properties[field.Name]
		if values == nil {
			has := cmp.Or(strings.Join(slices.Sorted(maps.Keys(known.properties)), ", "), "none")
			return isCovered, fmt.Errorf("%s has no property %s; it has %s", state.Name, field.Name, has)
		}
		if !slices.Contains(values, field.Value.Text()) {
			return isCovered, fmt.Errorf("the %s of %s cannot be %q; it can be %s", field.Name, state.Name, field.Value.Text(), strings.Join(values, ", "))
		}
	}
	return true, nil
}

// suggest returns a clause that names the blocks most like an unknown one, or "".
func suggest(id string, dataVersion int) string {
	type candidate struct {
		name          string
		shared, slips int
	}
	wanted := world.ShortName(id)
	var candidates []candidate
	for other, known := range table() {
		c := candidate{name: world.ShortName(other)}
		c.slips = spelling.Distance(wanted, c.name)
		for word := range strings.SplitSeq(wanted, "_") {
			if world.HasWord(other, word+" "+word+"s") {
				c.shared++
			}
		}
		if c.slips <= min(2, len(wanted)/3) {
			// A name that differs only by a typo ranks above any number of shared words.
			c.shared = len(wanted)
		}
		if c.shared > 0 && known.existsIn(dataVersion) {
			candidates = append(candidates, c)
		}
	}
	if candidates == nil {
		return ""
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.shared-a.shared, a.slips-b.slips, cmp.Compare(a.name, b.name))
	})
	var names []string
	for _, c := range candidates[:min(len(candidates), maxSuggestions)] {
		names = append(names, c.name)
	}
	return " (similar: " + strings.Join(names, ", ") + ")"
}
