package deathlog

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

var stone = []item.Description{{ID: "minecraft:stone"}}

func folderWith(t *testing.T, content []byte) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, fileName), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOldDeathsLoseTheirInventoriesAndThenGo(t *testing.T) {
	full := make([]Death, maxDeaths)
	full[0].Player, full[1].Player = "First", "Second"
	for i := maxDeaths - maxInventories; i < maxDeaths; i++ {
		full[i].Player, full[i].Inventory = fmt.Sprint("P", i), stone
	}
	content, _ := json.Marshal(file{fileVersion, full})
	dir := folderWith(t, content)
	if err := Add(dir, Death{Player: "Last"}); err != nil {
		t.Fatal(err)
	}
	got, err := Read(dir)
	if err != nil || len(got) != maxDeaths || got[0].Player != "Second" || got[maxDeaths-1].Player != "Last" {
		t.Fatalf("got %d deaths and %v", len(got), err)
	}
	if oldest := maxDeaths - maxInventories; got[oldest].Inventory == nil || got[oldest-1].Inventory != nil {
		t.Errorf("got %+v", got[oldest-1:oldest+1])
	}
}

func TestNoFileIsOverwrittenThatCannotBeRead(t *testing.T) {
	for content, keptAs := range map[string]string{`{"version":2,"deaths":7}`: fileName, `{"version":1,"dea`: fileName + ".damaged"} {
		dir := folderWith(t, []byte(content))
		err := Add(dir, Death{Player: "Alex"})
		kept, _ := os.ReadFile(filepath.Join(dir, keptAs))
		if string(kept) != content || (err != nil) != (keptAs == fileName) {
			t.Errorf("%s: kept %q, with %v", content, kept, err)
		}
	}
}

func TestOnePlayersManyDeathsLeaveAnothersInventory(t *testing.T) {
	content, _ := json.Marshal(file{fileVersion, append([]Death{{Player: "Kim", Inventory: stone}}, slices.Repeat([]Death{{Player: "Sam", Inventory: stone}}, maxInventories)...)})
	dir := folderWith(t, content)
	if err := Add(dir, Death{Player: "Sam", Inventory: stone}); err != nil {
		t.Fatal(err)
	}
	got, err := Read(dir)
	if kept := slices.DeleteFunc(got, func(death Death) bool { return death.Inventory == nil }); err != nil || len(kept) != 2 || kept[0].Player != "Kim" {
		t.Errorf("kept %d, with %v", len(kept), err)
	}
}
