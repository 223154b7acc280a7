package lookup_test

import (
	"testing"

	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

func TestWhichMonstersCountForATask(t *testing.T) {
	for _, c := range []struct {
		monster, task string
		want          bool
	}{
		{"Abyssal demon", "Abyssal Demons", true}, {"Brutal black dragon", "Black dragons", true}, {"Vorkath", "Blue dragons", true},
		{"Warped Jelly", "Jellies", true}, {"White wolf", "Wolves", true}, {"Zombie (Tarn's Lair)", "Zombies", true}, {"The Whisperer", "The Whisperer", true},
		{"Pirate", "Rats", false}, {"Black demon", "Abyssal demons", false}, {"Vorkath", "", false},
	} {
		if got := lookup.CountsForTask(c.monster, c.task); got != c.want {
			t.Errorf("%s for %q: %v", c.monster, c.task, got)
		}
	}
}
