package runelite

import (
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
		tables.patches = append(tables.patches, patchInfo{row[0], row[1], row[2], row[3], row[4], row.number(5) == 1})
	}
	crops := map[string]crop{}
	for _, row := range readTable("crops") {
		crops[row[0]] = crop{row[1], row.number(2), row.number(3), row.number(4), row.number(5)}
	}
	for _, row := range readTable("states") {
		tables.states[row[0]] = append(tables.states[row[0]], valueRange{row.number(1), row.number(2), crops[row[3]], row[4], row.number(5), row.number(6)})
	}
	return tables
})

type tableRow []string

func (r tableRow) number(column int) int {
	n, err := strconv.Atoi(r[column])
	if err != nil {
		panic(fmt.Errorf("a built-in farming table: %w", err))
	}
	return n
}

func readTable(name string) (rows []tableRow) {
	file, err := tableFiles.Open("tables/" + name + ".csv")
	if err != nil {
		panic(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		panic(fmt.Errorf("%s.csv: %w", name, err))
	}
	for _, record := range records {
		rows = append(rows, record)
	}
	return rows
}
