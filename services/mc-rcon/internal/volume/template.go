package volume

import (
	"fmt"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// readTemplate reads a structure template: the .nbt file of structure blocks and the place command.
func readTemplate(root nbt.Compound) (*Volume, error) {
	v, err := newForFile(world.PosOf(root.Get("size")), int(root.Get("DataVersion").Int()))
	if err != nil {
		return nil, err
	}
	if err := v.readTemplatePalettes(root); err != nil {
		return nil, err
	}
	for item := range root.Get("blocks").Items() {
		tags := item.Compound()
		pos, index := world.PosOf(tags.Get("pos")), int(tags.Get("state").Int())
		// A block outside the template's size is refused, because the game would place it outside the
		// box that is saved for undo.
		if !v.Box.Contains(pos) {
			return nil, fmt.Errorf("it has a block at %d, %d, %d, outside its own size", pos.X, pos.Y, pos.Z)
		}
		if index < 0 || index >= len(v.palette)-1 {
			return nil, notInPalette(index)
		}
		v.SetID(pos, StateID(index+1))
		if data := tags.Get("nbt"); data.Kind() == nbt.KindCompound {
			v.setData(pos, data.Compound())
		}
	}
	for item := range root.Get("entities").Items() {
		entity := newEntity(item.Get("pos"), world.Pos{}, item.Get("nbt").Compound())
		if pos := item.Get("blockPos"); pos.Exists() {
			entity.Pos = world.PosOf(pos) // A painting hangs on a block that need not hold its centre.
		}
		if err := v.addEntity(entity); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// readTemplatePalettes gives entry i of the first palette the StateID i+1. Equal entries are
// not merged, because they may differ in another palette.
func (v *Volume) readTemplatePalettes(root nbt.Compound) error {
	const maxVariants = 64
	lists := []nbt.Value{root.Get("palette")}
	if several := root.Get("palettes"); several.Len() > maxVariants {
		return fmt.Errorf("it has more than %d palettes", maxVariants)
	} else if several.Len() > 0 {
		lists = slices.Collect(several.Items())
	}
	for i, list := range lists {
		states, err := readPalette(list, v.DataVersion)
		if err != nil {
			return err
		}
		if i == 0 {
			v.palette = append(v.palette, states...)
		} else {
			v.variants = append(v.variants, states[:min(len(states), len(v.palette)-1)])
		}
	}
	return nil
}

// palettes returns the palette and its variants, each indexed by StateID.
func (v *Volume) palettes() [][]world.State {
	all := [][]world.State{v.palette}
	for _, variant := range v.variants {
		all = append(all, slices.Concat(v.palette[:1], variant, v.palette[1+len(variant):]))
	}
	return all
}

// relabel changes the data version, and leaves the blocks and their data as they are.
func (v *Volume) relabel(dataVersion int) {
	v.DataVersion = dataVersion
	for cell, data := range v.data {
		v.data[cell] = blockEntity{data.tags, dataVersion}
	}
}

// Template returns the volume as a structure template file. A file has one data version, so a
// volume with block entities of several must be written as Pieces.
func (v *Volume) Template() ([]byte, error) { return v.whole().Template() }

// Template returns the piece as a structure template file that has the whole volume's size.
// Every block state gets the field names of the file's data version, or the game would place air.
func (p Piece) Template() ([]byte, error) {
	v := p.volume
	var blocks, entities nbt.ListBuilder
	var used []StateID
	indexes := make([]nbt.Value, len(v.palette))
	for _, cell := range p.cells {
		id := v.cells[cell]
		if !indexes[id].Exists() {
			indexes[id], used = nbt.Int(len(used)), append(used, id)
		}
		blocks.Add(nbt.Compound{
			{Name: "pos", Value: posTag(v.pos(cell).Sub(v.Box.Min))},
			{Name: "state", Value: indexes[id]},
			{Name: "nbt", Value: world.WithStateKeys(v.data[cell].tags, p.dataVersion)},
		}.Value())
	}
	for _, entity := range p.entities {
		entities.Add(nbt.Compound{
			{Name: "pos", Value: entity.exactTag()},
			{Name: "blockPos", Value: posTag(entity.Pos)},
			{Name: "nbt", Value: world.WithStateKeys(entity.Data.Value(), p.dataVersion)},
		}.Value())
	}
	var palettes []nbt.Value
	for _, states := range v.palettes() {
		var palette nbt.ListBuilder
		for _, id := range used {
			palette.Add(states[id].Tag(p.dataVersion))
		}
		palettes = append(palettes, palette.Value())
	}
	palette := nbt.Field{Name: "palette", Value: palettes[0]}
	if len(palettes) > 1 {
		palette = nbt.Field{Name: "palettes", Value: nbt.List(palettes...)}
	}
	return nbt.Compound{
		{Name: "size", Value: posTag(v.Size())},
		{Name: "entities", Value: entities.Value()},
		{Name: "blocks", Value: blocks.Value()},
		palette,
		{Name: "DataVersion", Value: nbt.Int(p.dataVersion)},
	}.Gzip()
}

func posTag(p world.Pos) nbt.Value { return nbt.List(nbt.Int(p.X), nbt.Int(p.Y), nbt.Int(p.Z)) }

func (e Entity) exactTag() nbt.Value {
	return nbt.List(nbt.Double(e.Exact[0]), nbt.Double(e.Exact[1]), nbt.Double(e.Exact[2]))
}
