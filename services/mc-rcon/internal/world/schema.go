package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// These are the statuses and tags that a chunk of 26.3 or 26.4 can hold. Anything else in a
// newer chunk may mean that the format has changed.
var (
	knownStatuses = []string{
		"empty", "structure_starts", "structure_references", "noise_biomes", "biomes", "noise", "surface",
		"carvers", "terrain", "features", "initialize_light", "light", "spawn", "full",
	}
	knownChunkTags = []string{
		"sections", "block_entities", "entities", "Heightmaps", "block_ticks", "fluid_ticks", "PostProcessing", "structures",
		"UpgradeData", "blending_data", "below_zero_retrogen", "retrogen", "carving_mask", "ChunkBukkitValues",
	}
	knownSectionTags = []string{"block_states", "biomes", "noise_biomes"}
	knownStateTags   = []string{"id", "properties", "Name", "Properties"}
)

// checkSchema fails if the chunk lacks the tags that this package reads. A missing tag reads
// as empty, so without the check a tag that a new release has renamed would look like land
// that is not generated, or that holds nothing.
func (c *Chunk) checkSchema(folder string) error {
	if folder == TerrainFolder {
		if _, known := c.storedPos(); !known {
			return errors.New("it does not record its position")
		}
		if c.Status() == "" {
			return errors.New("it does not record its status")
		}
	}
	switch {
	case c.DataVersion <= versionNewestKnown:
		return nil
	case folder == EntitiesFolder:
		return cmp.Or(checkNotRenamed(c.tags, "Entities", nbt.KindList), checkHolders(c.tags.Get("Entities"), "an entity", "id", "Pos"))
	case folder == POIFolder:
		return c.checkPointsOfInterest()
	default:
		return c.checkTerrain()
	}
}

func (c *Chunk) checkTerrain() error {
	if !slices.Contains(knownStatuses, strings.TrimPrefix(c.Status(), "minecraft:")) {
		return fmt.Errorf("it has the unknown status %.80q", c.Status())
	}
	err := cmp.Or(
		checkNotRenamed(c.tags, "sections", nbt.KindList, knownChunkTags...),
		checkNotRenamed(c.tags, "block_entities", nbt.KindList, knownChunkTags...),
		checkHolders(c.tags.Get("block_entities"), "a block entity", "id", "x", "y", "z"),
		checkEach(c.tags.Get("sections"), "a section", "Y"),
	)
	for section := range c.tags.Get("sections").Items() {
		err = cmp.Or(err, checkSection(section.Compound()))
	}
	return err
}

func checkSection(section nbt.Compound) error {
	blocks := section.Get("block_states").Compound()
	if blocks == nil {
		return checkNotRenamed(section, "block_states", nbt.KindCompound, knownSectionTags...)
	}
	palette := blocks.Get("palette")
	if palette.Kind() != nbt.KindList || !newPacked(blocks.Get("data"), palette.Len(), minBlockBits, false).holds(blocksPerSection) {
		return errors.New("it stores its blocks in an unknown way")
	}
	isUnknown := func(field nbt.Field) bool { return !slices.Contains(knownStateTags, field.Name) }
	for entry := range palette.Items() {
		if name := StateOf(entry).Name; name == "" || strings.ContainsAny(name, "[{") || slices.ContainsFunc(entry.Compound(), isUnknown) {
			return errors.New("it has a block state of an unknown form")
		}
	}
	return nil
}

func (c *Chunk) checkPointsOfInterest() error {
	err := checkNotRenamed(c.tags, "Sections", nbt.KindCompound)
	for _, section := range c.tags.Get("Sections").Compound() {
		tags := section.Value.Compound()
		err = cmp.Or(err, checkNotRenamed(tags, "Records", nbt.KindList), checkEach(tags.Get("Records"), "a point of interest", "type", "pos"))
	}
	return err
}

// checkNotRenamed fails if a tag has the wrong type, or seems to have been renamed: it is
// missing, and a tag that is not among the known ones could hold its data. A tag that is
// simply missing passes, because the game may leave out an empty one.
func checkNotRenamed(tags nbt.Compound, name string, kind nbt.Kind, known ...string) error {
	if tag := tags.Get(name); tag.Kind() == kind {
		return nil
	} else if tag.Exists() {
		return fmt.Errorf("its %s tag is of an unknown type", name)
	}
	for _, field := range tags {
		holdsData := slices.Contains([]nbt.Kind{nbt.KindList, nbt.KindCompound, nbt.KindLongArray}, field.Value.Kind())
		if holdsData && !slices.Contains(known, field.Name) {
			return fmt.Errorf("it has the unknown tag %.80q and no %s", field.Name, name)
		}
	}
	return nil
}

// checkHolders is checkEach for a list of block entities or entities. It also checks the items
// in vanilla ones; a mod's may have any form.
func checkHolders(list nbt.Value, what string, names ...string) error {
	err := checkEach(list, what, names...)
	for holder := range list.Items() {
		if tags := holder.Compound(); strings.HasPrefix(tags.Get("id").Text(), "minecraft:") {
			err = cmp.Or(err, checkItems(tags.Get("Items")))
		}
	}
	return err
}

// checkItems fails unless a tag is missing or a list of stacks and empty slots.
func checkItems(list nbt.Value) error {
	known := !list.Exists() || list.Kind() == nbt.KindList
	for stack := range list.Items() {
		tags := stack.Compound()
		known = known && (len(tags) == 0 || tags.Get("id").Exists())
	}
	if !known {
		return errors.New("it stores items in an unknown way")
	}
	return nil
}

// checkEach fails unless each item of a list has all the named tags.
func checkEach(list nbt.Value, what string, names ...string) error {
	for item := range list.Items() {
		tags := item.Compound()
		for _, name := range names {
			if !tags.Get(name).Exists() {
				return fmt.Errorf("it has %s with no %s tag", what, name)
			}
		}
	}
	return nil
}

// Data versions at which the formats changed.
const (
	versionStatus       = 1466 // From 1.13 a chunk records how far it is generated.
	versionUnsplitLongs = 2529 // From 1.16 a packed value no longer spans two longs.
	versionTallWorld    = 2844 // From 1.18 a chunk stores all its sections, even those of air.
	versionLastOf1x     = 4671 // This is 1.21.11.
	versionStateID      = 5006 // From 26.3 a block state's keys are id and properties.

	// versionNewestKnown is that of 26.3, the last release whose format is known
	// in full. Later data is read as long as it has a form that Waygate knows.
	versionNewestKnown = 5023
)

// ErrNewer reports data that a later game version saved in a form that Waygate
// does not know. It is not damage: it ends a scan, because any answer could be wrong.
var ErrNewer = errors.New("newer than Waygate knows")

// SchemaError returns the error for data that lacks the expected tags. If its data version is
// newer than Waygate knows, the error wraps ErrNewer and names the subject and the version.
// Otherwise the data is just damaged, and problem is returned unchanged.
func SchemaError(subject string, dataVersion int, problem error) error {
	if dataVersion <= versionNewestKnown {
		return problem
	}
	return fmt.Errorf("%s is %w (data version %d): %w. Update Waygate.", subject, ErrNewer, dataVersion, problem)
}
