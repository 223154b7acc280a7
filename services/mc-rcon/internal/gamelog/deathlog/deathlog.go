// Package deathlog stores what Waygate learns about a death as it happens: where it was, and
// what the player had. The server's log has neither, and a player's file has only the place
// of the last death.
package deathlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

const (
	fileName    = "deaths.json"
	fileVersion = 1

	// maxDeaths is how many deaths are kept. Inventories are large, so only each player's last
	// death keeps one, for at most maxInventories players.
	maxDeaths      = 5000
	maxInventories = 200
)

// A Death is one death of a player.
type Death struct {
	Player string `json:"player,omitempty"`
	// At and Message are empty for a death that is known only from the player's file.
	At      time.Time `json:"at,omitzero"`
	Message string    `json:"message,omitempty"`
	// GlobalPos is nil if the server could not be asked.
	*world.GlobalPos
	// Inventory is what the player had at InventoryAt, the last save before the death. The
	// game has emptied the inventory by the time that it logs the death.
	Inventory   []item.Description `json:"inventory,omitempty"`
	InventoryAt time.Time          `json:"inventory_at,omitzero"`
}

type file struct {
	Version int     `json:"version"`
	Deaths  []Death `json:"deaths"`
}

var errDamaged = errors.New("is damaged")

// Read returns the deaths that are stored in an instance's data folder, oldest first.
func Read(dataDir string) ([]Death, error) {
	path := filepath.Join(dataDir, fileName)
	data, err := os.ReadFile(path)
	if dataDir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var stored file
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.Version > fileVersion:
		return nil, fmt.Errorf("a newer Waygate wrote %s; upgrade Waygate", path)
	case err != nil:
		return nil, fmt.Errorf("%s %w: %w", path, errDamaged, err)
	}
	return stored.Deaths, nil
}

// Add stores a death. A damaged file is first renamed to deaths.json.damaged. Only one
// goroutine may call Add for a folder.
func Add(dataDir string, death Death) error {
	path := filepath.Join(dataDir, fileName)
	deaths, err := Read(dataDir)
	if errors.Is(err, errDamaged) {
		err = os.Rename(path, path+".damaged")
	}
	if err != nil {
		return err
	}
	deaths = append(deaths, death)
	deaths = slices.Delete(deaths, 0, max(0, len(deaths)-maxDeaths))
	kept := map[string]bool{}
	for i := range slices.Backward(deaths) {
		if kept[deaths[i].Player] || len(kept) == maxInventories {
			deaths[i].Inventory, deaths[i].InventoryAt = nil, time.Time{}
		} else {
			kept[deaths[i].Player] = true
		}
	}
	data, err := json.Marshal(file{fileVersion, deaths})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
