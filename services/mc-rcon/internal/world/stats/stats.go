// Package stats reads the JSON files in which a world keeps each player's statistics and
// advancements, in the form of any version from 1.8 on.
package stats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxFile caps a file's size. A player of a large mod pack has a few megabytes of advancements.
const maxFile = 32 << 20

// PlayTime is the statistic of how many ticks a player has played.
const PlayTime = "play_time"

// Groups lists the groups of statistics that count by block, item or mob.
var Groups = []string{"mined", "crafted", "used", "broken", "picked_up", "dropped", "killed", "killed_by"}

// oldGroups gives today's names for the groups of 1.12 and earlier.
var oldGroups = map[string]string{
	"mineBlock": "mined", "craftItem": "crafted", "useItem": "used", "breakItem": "broken",
	"pickup": "picked_up", "drop": "dropped", "killEntity": "killed", "entityKilledBy": "killed_by",
}

// Stats holds a player's numbers as the game stores them. A general statistic has a name like
// "jump", and one of a group has a name like "mined:diamond_ore" or "mined:mod:tin_ore".
type Stats map[string]int64

var (
	namespace = regexp.MustCompile(`\bminecraft[:.]`)
	camelHump = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// Name returns a statistic's name in Stats, given any of its spellings, such as the scoreboard's
// "minecraft.custom:minecraft.jump".
func Name(spelling string) string {
	name := strings.ToLower(strings.Join(strings.Fields(spelling), "_"))
	if strings.Contains(name, "minecraft") {
		name = namespace.ReplaceAllString(name, "")
	}
	if name = strings.TrimPrefix(name, "custom:"); name == "play_one_minute" { // This is its name before 1.17.
		return PlayTime
	}
	return name
}

// GroupOf returns the group of a statistic, or "" for a general one.
func GroupOf(name string) string {
	if group, _, found := strings.Cut(name, ":"); found && slices.Contains(Groups, group) {
		return group
	}
	return ""
}

// Selects reports whether a selection includes a statistic. A selection is a statistic's name, one
// of Groups, or a name in which * stands for any text.
func Selects(selection, name string) bool {
	return selection == GroupOf(name) && selection != "" || world.MatchID(selection, name)
}

// Get returns the sum of the statistics in a selection.
func (s Stats) Get(selection string) (sum int64) {
	for name, value := range s {
		if Selects(selection, name) {
			sum += value
		}
	}
	return sum
}

// folders returns where a kind of file is from 26.1, and before it.
func folders(worldDir, kind string) []string {
	return []string{filepath.Join(worldDir, "players", kind), filepath.Join(worldDir, kind)}
}

// UUIDs lists the players who have statistics. A server may keep them after a player's data is deleted.
func UUIDs(worldDir string) []string {
	uuids := map[string]bool{}
	for _, folder := range folders(worldDir, "stats") {
		entries, _ := os.ReadDir(folder) // Most worlds have only one of the folders.
		for _, entry := range entries {
			if uuid, isJSON := strings.CutSuffix(entry.Name(), ".json"); isJSON && world.IsUUID(uuid) {
				uuids[uuid] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(uuids))
}

// readFile returns the top-level fields of a player's file of a kind. A missing file has none.
func readFile(worldDir, kind, uuid string) (fields map[string]json.RawMessage, _ error) {
	for _, folder := range folders(worldDir, kind) {
		text, err := textfile.Read(filepath.Join(folder, uuid+".json"), maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s/%s.json cannot be opened, or is larger than %d MiB", kind, uuid, maxFile>>20)
		}
		if err := json.Unmarshal([]byte(text), &fields); err != nil {
			return nil, damaged(kind, uuid, err)
		}
		break
	}
	return fields, nil
}

func damaged(kind, uuid string, err error) error {
	return fmt.Errorf("%s/%s.json is damaged: %w", kind, uuid, err)
}

// Read returns a player's statistics.
func Read(worldDir, uuid string) (Stats, error) {
	fields, err := readFile(worldDir, "stats", uuid)
	if err != nil {
		return nil, err
	}
	if fields["stats"] == nil {
		return readFlat(fields), nil
	}
	var groups map[string]map[string]int64
	if err := json.Unmarshal(fields["stats"], &groups); err != nil {
		return nil, damaged("stats", uuid, err)
	}
	all := Stats{}
	for group, values := range groups {
		for id, value := range values {
			all[Name(strings.TrimPrefix(group, "minecraft:")+":"+strings.TrimPrefix(id, "minecraft:"))] += value
		}
	}
	return all, nil
}

// readFlat reads the form up to 1.12, whose names are like stat.walkOneCm and stat.mineBlock.minecraft.stone.
func readFlat(fields map[string]json.RawMessage) Stats {
	all := Stats{}
	for key, raw := range fields {
		var value int64
		name, isStat := strings.CutPrefix(key, "stat.")
		if !isStat || json.Unmarshal(raw, &value) != nil {
			continue // It is an achievement.
		}
		if group, id, found := strings.Cut(name, "."); found && oldGroups[group] != "" {
			name = oldGroups[group] + ":" + strings.Replace(id, ".", ":", 1)
		}
		all[Name(camelHump.ReplaceAllString(name, "${1}_$2"))] += value
	}
	return all
}
