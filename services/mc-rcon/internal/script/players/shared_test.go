package players

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const someUUID = "00000000-0000-4000-8000-000000000007"

// withRealPlayer returns a caller for a world in which a real player's files belong to Rowan.
func withRealPlayer(t *testing.T, name string) *toolboxtest.Caller {
	source, caller := testenv.Shared(t, "minecraft/players/"+name), inFolder(t, t.TempDir())
	write(t, filepath.Join(caller.Paths.Server, "whitelist.json"), `[{"name":"Rowan","uuid":"`+someUUID+`"}]`)
	for file, folder := range map[string]string{"player.dat": "playerdata", "stats.json": "stats", "advancements.json": "advancements"} {
		if content, err := os.ReadFile(filepath.Join(source, file)); err == nil {
			write(t, filepath.Join(caller.Paths.World, folder, someUUID+filepath.Ext(file)), string(content))
		}
	}
	return caller
}

func TestRealPlayersMatchTheirExpectedAnswers(t *testing.T) {
	t.Parallel()
	slotNames := map[int]string{0: "hotbar.0", 1: "hotbar.1", 4: "hotbar.4", 8: "hotbar.8", 100: "armor.feet", 101: "armor.legs", 102: "armor.chest", 103: "armor.head", -106: "weapon.offhand"}
	for _, name := range []string{"java-1.12.2-forge", "java-1.19.4", "java-1.21.2", "java-1.21.5"} {
		type stack struct {
			Slot, Count int
			ID          string
		}
		var want struct {
			Position   [3]float64
			Dimension  any
			Health     float64
			Level      int `json:"xp_level"`
			Inventory  []stack
			Equipment  map[string]stack
			EnderItems []stack `json:"ender_items"`
			LastDeath  any     `json:"last_death"`
		}
		expected, err := os.ReadFile(testenv.Shared(t, "minecraft/players/"+name+"/player.dat.expected.json"))
		must(t, err)
		must(t, json.Unmarshal(expected, &want))
		if number, isNumber := want.Dimension.(float64); isNumber {
			want.Dimension, _ = world.DimensionID(fmt.Sprint("DIM", number))
		}
		var wantItems, gotItems []string
		for _, s := range want.Inventory {
			wantItems = append(wantItems, fmt.Sprint(slotNames[s.Slot], " ", s.ID, s.Count))
		}
		for part, s := range want.Equipment {
			wantItems = append(wantItems, fmt.Sprint("weapon.", part, " ", s.ID, s.Count))
		}

		got := toolboxtest.Run[infoResult](withRealPlayer(t, name), "player_info", `{"player":"Rowan"}`)
		for _, s := range got.Inventory {
			gotItems = append(gotItems, fmt.Sprint(s.Slot, " ", s.ID, s.Count))
		}
		if diff := cmp.Diff(wantItems, gotItems); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got.Position != (game.Position{X: want.Position[0], Y: want.Position[1], Z: want.Position[2]}) || got.Dimension != want.Dimension || got.Health != want.Health ||
			got.Level != want.Level || len(got.EnderChest) != len(want.EnderItems) || (got.LastDeath == nil) != (want.LastDeath == nil) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestRealStatisticsAreInHumanUnits(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]statistic{
		"java-1.19.4":       {{"jump", 818, ""}, {"play_time", 3.28, "hours"}, {"walk_one_cm", 4900.33, "blocks"}, {"damage_dealt", 2.5, "hearts"}},
		"java-1.12.2-forge": {{"jump", 1, ""}, {"play_time", 0.03, "hours"}, {"fly_one_cm", 77.27, "blocks"}, {"used", 16, ""}, {"dropped:diamond", 1, ""}},
	} {
		got := toolboxtest.Run[statsResult](withRealPlayer(t, name), "player_stats", `{"player":"Rowan"}`)
		for _, stat := range want {
			if !slices.Contains(got.Stats, stat) {
				t.Errorf("%s lacks %v in %v", name, stat, got.Stats)
			}
		}
	}
	caller := withRealPlayer(t, "java-1.19.4")
	if got := toolboxtest.Run[statsResult](caller, "player_stats", `{"player":"Rowan"}`); *got.AdvancementsDone != 21 || len(got.Advancements) != 22 || got.NextCursor == "" {
		t.Errorf("got %d done of %v", *got.AdvancementsDone, got.Advancements)
	}
	write(t, filepath.Join(caller.Paths.World, "stats", "00000000-0000-4000-8000-000000000008.json"), `{"stats":{`)
	if got := toolboxtest.Run[statsResult](caller, "player_stats", `{"stat":"minecraft:jump"}`); fmt.Sprint(got.Ranking) != "[{Rowan 818 0}]" || got.DamagedTotal != 1 {
		t.Errorf("got %+v", got)
	}
}
