package account

import "github.com/waygate/waygate/services/osrs-state/internal/plugin"

// Loot is the newest total of each source of loot.
type Loot struct {
	Sources []LootRecord `json:"sources"`
}

// LootRecord is the newest total of one source.
type LootRecord struct {
	plugin.LootSource
}
