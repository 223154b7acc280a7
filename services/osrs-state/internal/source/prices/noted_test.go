package prices_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

func TestEveryNotedItemIsKnown(t *testing.T) {
	t.Parallel()
	var variants struct{ Noted map[int]int }
	data, err := os.ReadFile(testenv.Shared(t, "osrs/items/id-variants.json"))
	if err != nil || json.Unmarshal(data, &variants) != nil || len(variants.Noted) == 0 {
		t.Fatalf("cannot read the ids: %v", err)
	}
	for noted, item := range variants.Noted {
		if prices.Unnoted(noted) != item || prices.Unnoted(item) != item {
			t.Errorf("%d is the note of %d, and not of %d", noted, item, prices.Unnoted(noted))
		}
	}
}
