package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

const (
	inventorySize = 28
	// These are the shares of a result that its two lists may take.
	matchesRoom      = maxResult * 8 / 10
	placeholdersRoom = maxResult / 10
)

type findArgs struct {
	accountArg
	Query      string        `json:"query"`
	Containers []plugin.Part `json:"containers"`
}

// place says where and when an item was seen.
type place struct {
	Container     string    `json:"container"`
	Tab           *int      `json:"tab,omitzero"`
	InventorySlot *int      `json:"inventorySlot,omitzero"`
	EquipmentSlot string    `json:"equipmentSlot,omitzero"`
	ObservedAt    time.Time `json:"observedAt,omitzero"`
	AgeSeconds    *int64    `json:"ageSeconds,omitzero"`
}

type found struct {
	Query          string        `json:"query"`
	Searched       []plugin.Part `json:"containersSearched"`
	BankAvailable  *bool         `json:"bankAvailable,omitzero"`
	BankAgeSeconds *int64        `json:"bankAgeSeconds,omitzero"`
	TotalMatches   int           `json:"totalMatches"`
	Matches        []document    `json:"matches"`
	Placeholders   []document    `json:"placeholders,omitzero"`
	Note           string        `json:"note,omitzero"`
}

func findItem(v account.View, in findArgs) (document, error) {
	query := strings.TrimSpace(in.Query)
	if query == "" {
		return nil, spoke.Errorf(spoke.InvalidArguments, "query is empty; give part of an item's name, or its id")
	}
	wanted := matcher(v, query)

	result := found{Query: in.Query}
	var notes []string
	for _, part := range containers {
		if len(in.Containers) > 0 && !slices.Contains(in.Containers, part) {
			continue
		}
		c := containerOf(v, part)
		if part == plugin.PartSeedVault && !c.Available { // Only one exporter has it.
			continue
		}
		if unnamed := countUnnamed(c); unnamed > 0 {
			notes = append(notes, fmt.Sprintf("%d items of the %s are known only by id, so the item may be among them.", unnamed, part))
		}
		result.Searched = append(result.Searched, part)
		if part == plugin.PartBank {
			result.BankAvailable, result.BankAgeSeconds = &c.Available, c.AgeSeconds
		}
		if !c.Available {
			notes = append(notes, fmt.Sprintf("The %s has never been seen, so the item may be there.", part))
		}
		if err := result.search(c, wanted); err != nil {
			return nil, err
		}
	}

	result.TotalMatches = len(result.Matches)
	all := len(result.Matches) + len(result.Placeholders)
	result.Matches = wire.Fitting(result.Matches, matchesRoom, composedSize)
	result.Placeholders = wire.Fitting(result.Placeholders, placeholdersRoom, composedSize)
	if omitted := all - len(result.Matches) - len(result.Placeholders); omitted > 0 {
		notes = append(notes, fmt.Sprintf("%d more are left out for size. Make query more exact, or list the bank with bank_snapshot.", omitted))
	}
	result.Note = strings.Join(notes, " ")
	return compose(result, datedBy(v, result.Searched...))
}

func countUnnamed(c plugin.Container) (n int) {
	for _, item := range c.Items {
		if item.Name == "" && item.Owned() {
			n++
		}
	}
	return n
}

// matcher returns a test of whether an item matches a query. Like the plugin, it matches an id or a part of a
// name. If the query is a short form or finds nothing, it also matches names as players type them.
func matcher(v account.View, query string) func(plugin.Item) bool {
	if id, err := strconv.Atoi(query); err == nil {
		return func(item plugin.Item) bool { return item.ID == id }
	}
	literal := func(item plugin.Item) bool { return contains(item.Name, query) }
	finds := func(part plugin.Part) bool { return slices.ContainsFunc(containerOf(v, part).Items, literal) }
	means, short := lookup.ItemMatcher(query)
	if !short && slices.ContainsFunc(containers, finds) {
		return literal
	}
	return func(item plugin.Item) bool { return literal(item) || means(item.Name) }
}

func (f *found) search(c plugin.Container, wanted func(plugin.Item) bool) error {
	for i, item := range c.Items {
		if !wanted(item) {
			continue
		}
		where := place{Container: c.Container, Tab: tabOf(c, item), EquipmentSlot: item.Slot, ObservedAt: c.CapturedAt, AgeSeconds: c.AgeSeconds}
		// The plugin's list skips empty slots, so only a full one tells positions.
		if c.Container == string(plugin.PartInventory) && len(c.Items) == inventorySize {
			where.InventorySlot = &i
		}
		item.Slot = ""
		match, err := compose(item, where)
		if err != nil {
			return err
		}
		if item.Owned() {
			f.Matches = append(f.Matches, match)
		} else {
			f.Placeholders = append(f.Placeholders, match)
		}
	}
	return nil
}
