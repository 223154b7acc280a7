package stats

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
)

// An Advancement is a player's progress towards one advancement.
type Advancement struct {
	ID   string `json:"id"`
	Done bool   `json:"done"`
	// At is when the last criterion was met.
	At time.Time `json:"at,omitzero"`
	// CriteriaMet is set while the advancement is not done, and counts such things as the biomes visited.
	CriteriaMet int `json:"criteria_met,omitempty"`
}

// Advancements returns those that a player has done or begun, the latest first. It leaves out
// recipes, which the game stores as advancements.
func Advancements(worldDir, uuid string) ([]Advancement, error) {
	fields, err := readFile(worldDir, "advancements", uuid)
	if err != nil {
		return nil, err
	}
	var all []Advancement
	for id, raw := range fields {
		if id == "DataVersion" || strings.Contains(id, ":recipes/") {
			continue
		}
		var stored struct {
			Done     bool
			Criteria map[string]string
		}
		if err := json.Unmarshal(raw, &stored); err != nil {
			return nil, damaged("advancements", uuid, err)
		}
		advancement := Advancement{ID: id, Done: stored.Done}
		for _, text := range stored.Criteria {
			if at, err := time.Parse("2006-01-02 15:04:05 -0700", text); err == nil {
				advancement.At = times.Later(advancement.At, at)
			}
		}
		if !stored.Done {
			advancement.CriteriaMet = len(stored.Criteria)
		}
		all = append(all, advancement)
	}
	slices.SortFunc(all, func(a, b Advancement) int { return cmp.Or(b.At.Compare(a.At), strings.Compare(a.ID, b.ID)) })
	return all, nil
}
