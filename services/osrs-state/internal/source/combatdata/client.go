// Package combatdata reads the equipment, monsters and spells that the OSRS Wiki publishes for its DPS calculator,
// and finds them by name.
package combatdata

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// DefaultURL is the public folder of the four files.
const DefaultURL = "https://tools.runescape.wiki/osrs-dps/cdn/json/"

// Credit goes with every result that uses this data.
const Credit = "Equipment and monsters: OSRS Wiki (tools.runescape.wiki/osrs-dps), CC BY-NC-SA 3.0"

const (
	// maxAge is how long a copy is used. The wiki regenerates the files once a week.
	maxAge = 24 * time.Hour
	// maxBytes is about five times the largest file.
	maxBytes = 16 << 20
)

// A Client reads the files when they are first needed, and keeps them on disk.
type Client struct {
	source *fetch.Source

	mu      sync.Mutex
	joined  files // These are the files that catalog was built from.
	catalog *Catalog
}

// files holds the decoded files. They are pointers, so that a renewed one can be told from the last.
type files struct {
	items    *[]combat.Item
	aliases  *map[int]int
	monsters *[]*combat.Monster
	spells   *[]combat.Spell
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source: source} }

// Catalog returns all the data, and the freshness of its oldest file.
func (c *Client) Catalog(ctx context.Context) (*Catalog, fetch.Freshness, error) {
	var (
		got     files
		ages    [4]fetch.Freshness
		loading errgroup.Group
	)
	loading.Go(loader(ctx, c, "equipment", decodeItems, &got.items, &ages[0]))
	loading.Go(loader(ctx, c, "equipment_aliases", decodeAliases, &got.aliases, &ages[1]))
	loading.Go(loader(ctx, c, "monsters", decodeMonsters, &got.monsters, &ages[2]))
	loading.Go(loader(ctx, c, "spells", decodeSpells, &got.spells, &ages[3]))
	if err := loading.Wait(); err != nil {
		return nil, fetch.Freshness{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if got != c.joined {
		c.joined, c.catalog = got, newCatalog(combat.NewData(*got.items, *got.aliases, *got.monsters, *got.spells))
	}
	return c.catalog, fetch.Oldest(ages[:]...), nil
}

// loader returns a function that gets one file into value and freshness.
func loader[T any](ctx context.Context, c *Client, name string, decode func([]byte) (T, int, error), value *T, freshness *fetch.Freshness) func() error {
	return func() (err error) {
		*value, *freshness, err = fetch.Get(ctx, c.source, fetch.Request[T]{
			Path: "/" + name + ".json", MaxAge: maxAge, MaxBytes: maxBytes, Keep: name + ".cache", Decode: decode,
		})
		return err
	}
}
