package runelite

import (
	"bytes"
	"embed"
	"encoding/csv"
	"fmt"
	"strconv"
	"sync"
)

//go:embed tables
var tableFiles embed.FS

// farmingTables holds the game's facts about patches and crops.
type farmingTables struct {
	patches []patchInfo
	states  map[string][]valueRange // The key is the type of patch.
}

type patchInfo struct {
	key, region, name, kind, group string
	healthCheck                    bool
}

type crop struct {
	name                         string
	minutes, stages              int
	regrowMinutes, harvestStages int
}

// valueRange says what some consecutive values of a patch's game variable mean.
type valueRange struct {
	first, last int
	crop        crop
	state       string
	stage, step int // These are the stage at first, and its change for each later value.
}

// farming returns the built-in tables. They are read at first use.
var farming = sync.OnceValue(func() farmingTables {
	tables := farmingTables{states: map[string][]valueRange{}}
	for _, row := range readTable("patches") {
		tables.patches = append(tables.patches, patchInfo{row[0], row[1], row[2], row[3], row[4], number(row[5]) == 1})
	}
	crops := map[string]crop{}
	for _, row := range readTable("crops") {
		crops[row[0]] = crop{row[1], number(row[2]), number(row[3]), number(row[4]), number(row[5])}
	}
	for _, row := range readTable("states") {
		tables.states[row[0]] = append(tables.states[row[0]], valueRange{number(row[1]), number(row[2]), crops[row[3]], row[4], number(row[5]), number(row[6])})
	}
	return tables
})

func number(cell string) int { return must(strconv.Atoi(cell)) }

// readTable splits a built-in table into its rows.
func readTable(name string) [][]string {
	reader := csv.NewReader(bytes.NewReader(must(tableFiles.ReadFile("tables/" + name + ".csv"))))
	reader.Comment = '#'
	return must(reader.ReadAll())
}

// must panics for an error in a built-in table.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("a built-in farming table: %w", err))
	}
	return value
}
