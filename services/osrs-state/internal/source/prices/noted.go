package prices

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed noted.csv
var notedCSV string

// notedItems maps each noted id to the id of the item itself. It is read at first use.
var notedItems = sync.OnceValue(func() map[int]int {
	table := map[int]int{}
	for line := range strings.Lines(notedCSV) {
		first, second, _ := strings.Cut(strings.TrimSpace(line), ",")
		noted, err := strconv.Atoi(first)
		if err != nil { // It is a comment.
			continue
		}
		if table[noted], err = strconv.Atoi(second); err != nil {
			table[noted] = noted - 1
		}
	}
	return table
})

// Unnoted returns the id of the item that a bank note stands for. It returns any other id as it is.
func Unnoted(id int) int {
	if item, noted := notedItems()[id]; noted {
		return item
	}
	return id
}
