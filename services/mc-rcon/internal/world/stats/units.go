package stats

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/decimal"
)

const ticksPerHour = 20 * 60 * 60

var timeStats = []string{PlayTime, "total_world_time", "time_since_death", "time_since_rest", "sneak_time"}

// Humanize converts a stored number to the unit that people use, to two decimals. The game
// stores ticks, centimetres, and twentieths of a heart. A count has no unit.
func Humanize(name string, stored int64) (value float64, unit string) {
	perUnit := 1.0
	switch {
	case slices.Contains(timeStats, name):
		perUnit, unit = ticksPerHour, "hours"
	case GroupOf(name) == "" && strings.HasSuffix(name, "_one_cm"):
		perUnit, unit = 100, "blocks"
	case strings.HasPrefix(name, "damage_"):
		perUnit, unit = 20, "hearts"
	}
	return decimal.Round(float64(stored)/perUnit, 2), unit
}
