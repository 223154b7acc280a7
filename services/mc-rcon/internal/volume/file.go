package volume

import (
	"errors"
	"fmt"
	"io"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// The formats of files, named by their extensions.
const (
	FormatTemplate  = "nbt"       // This is the game's structure template.
	FormatSponge    = "schem"     // This is WorldEdit's Sponge schematic.
	FormatLitematic = "litematic" // This is Litematica's schematic, which is only read.
	// FormatMCEdit is from before 1.13. It is listed so that using one explains what to do.
	FormatMCEdit = "schematic"
)

// Formats lists the formats that Read recognises.
var Formats = []string{FormatTemplate, FormatSponge, FormatLitematic, FormatMCEdit}

// maxStates caps a file's palette. It is more than the game has.
const maxStates = 1 << 17

const maxName = 1024

// maxEntities caps a file's entities. The game places them all in one tick.
const maxEntities = 1 << 16

var errTooManyStates = fmt.Errorf("it has more than %d block states", maxStates)

// Read parses and checks a template or a schematic, and tells the format by the content. The
// volume's box starts at 0, 0, 0.
func Read(file io.Reader) (*Volume, error) {
	root, err := nbt.Read(file)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("it is cut short, as after an interrupted download (%w)", err)
	} else if err != nil {
		return nil, err
	}
	if inner := root.Get("Schematic").Compound(); inner != nil {
		root = inner
	}
	switch {
	case root.Get("size").Len() == 3 && root.Get("blocks").Kind() == nbt.KindList:
		return readTemplate(root)
	case root.Get("Regions").Exists():
		return readLitematic(root)
	case root.Get("Blocks").Kind() == nbt.KindByteArray:
		return nil, errors.New("it is an MCEdit schematic from before Minecraft 1.13; load it in WorldEdit and save it as .schem")
	case root.Get("Width").Exists() && root.Get("Version").Exists():
		return readSponge(root)
	}
	return nil, errors.New("it is not a structure template, a Sponge schematic or a Litematica schematic")
}

// newForFile returns an empty volume of the size that a file declares.
func newForFile(size world.Pos, dataVersion int) (*Volume, error) {
	if min(size.X, size.Y, size.Z) < 1 {
		return nil, errors.New("it is empty")
	}
	if err := CheckCells(size, MaxCells); err != nil {
		return nil, err
	}
	return New(boxOf(size), dataVersion), nil
}

// readPalette reads a list of block states, in the form of any version.
func readPalette(list nbt.Value, dataVersion int) (states []world.State, err error) {
	if list.Len() > maxStates {
		return nil, errTooManyStates
	}
	for entry := range list.Items() {
		state := world.StateOf(entry)
		if state.Name == "" {
			return nil, world.SchemaError("it", dataVersion, errors.New("its palette has a block without a name"))
		}
		if len(state.Name) > maxName {
			return nil, fmt.Errorf("its palette has a block with a name of more than %d bytes", maxName)
		}
		states = append(states, state)
	}
	return states, nil
}

// addEntity adds one of a file's entities, unless the volume has too many.
func (v *Volume) addEntity(entity Entity) error {
	if len(v.Entities) >= maxEntities {
		return fmt.Errorf("it has more than %d entities", maxEntities)
	}
	v.Entities = append(v.Entities, entity)
	return nil
}

func notInPalette(index int) error {
	return fmt.Errorf("it has a block of state %d, which is not in its palette", index)
}

// setSchematicData is setData for a schematic, whose block entity may lack its id. The game
// needs the id to upgrade the data.
func (v *Volume) setSchematicData(p world.Pos, tags nbt.Compound) {
	if found, ok := v.At(p); ok && tags.Get("id").Text() == "" {
		tags = tags.With("id", nbt.String(block.EntityID(found.State.Name)))
	}
	v.setData(p, tags)
}
