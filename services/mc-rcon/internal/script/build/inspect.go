package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/isometric"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("inspect_template", runInspectTemplate) }

type inspectArgs struct {
	Template string `json:"template"`
	Cutaway  bool   `json:"cutaway"`
	stockArgs
}

type inspectResult struct {
	Name          string         `json:"name"`
	Format        string         `json:"format"`
	Version       string         `json:"version"`
	DataVersion   int            `json:"data_version"`
	Size          world.Pos      `json:"size"`
	Blocks        int            `json:"blocks"`
	BlockEntities int            `json:"block_entities"`
	Entities      int            `json:"entities"`
	Counts        map[string]int `json:"counts"`
	Materials     []material     `json:"materials"`
	Note          string         `json:"note,omitempty"`
	// Files is set when the materials were compared with what the world's files hold.
	Files *toolbox.Freshness `json:"files,omitempty"`
}

// material is an item that a template takes to build by hand.
type material struct {
	Item   string `json:"item"`
	Count  int    `json:"count"`
	Stacks string `json:"stacks"`
	// Have and Missing are set when the caller named a player or an area.
	Have    *int `json:"have,omitempty"`
	Missing *int `json:"missing,omitempty"`
}

func runInspectTemplate(ctx context.Context, env *toolbox.Env, args inspectArgs) (*inspectResult, error) {
	library := openLibrary(env)
	defer library.Close()
	entry, err := findTemplate(library, args.Template)
	if err != nil {
		return nil, err
	}
	template, err := entry.Read()
	if err != nil {
		return nil, fmt.Errorf("The template %s cannot be read: %w", entry.Name, err)
	}
	held, err := args.stock(ctx, env)
	if err != nil {
		return nil, err
	}
	out := &inspectResult{
		Name: entry.Name, Format: entry.Format(), Version: block.Release(template.DataVersion), DataVersion: template.DataVersion,
		Size: template.Size(), Blocks: countWithoutAir(template), Entities: len(template.Entities), Counts: template.Counts(),
		Materials: []material{}, Files: held.files,
	}
	for range template.BlocksWithData() {
		out.BlockEntities++
	}

	notes := held.notes
	for _, err := range []error{entry.CheckVersion(template), checkWholeTemplate(template)} {
		if err != nil {
			notes = append(notes, "place_template would refuse it: "+err.Error())
		}
	}
	notes = append(notes, adminNotes(template)...)
	if entry.Format() != volume.FormatTemplate && slices.ContainsFunc(template.Entities, template.IsStray) {
		notes = append(notes, "It has entities outside its own box, which are not placed.")
	}
	var budget wire.Budget
	budget.Fits(out.Counts) // The counts are always whole, so the materials get what room is left.
	materials := materialsOf(template, entry.ServerVersion(), held.counts)
	for _, m := range materials {
		if !budget.Fits(m) {
			notes = append(notes, fmt.Sprintf("The %d rarest materials are left out for lack of room.", len(materials)-len(out.Materials)))
			break
		}
		out.Materials = append(out.Materials, m)
	}
	notes = append(notes, attachOrExplain(env, args.Cutaway, isometric.BothSides(template)...))
	out.Note = strings.TrimSpace(strings.Join(notes, " "))
	return out, nil
}

// findTemplate returns the entry for a captured template's name, or for an id.
func findTemplate(library *volume.Library, name string) (volume.Entry, error) {
	for _, spelling := range []string{name, world.Namespaced(name)} {
		if entry, found := library.Find(spelling, volume.KindTemplate); found {
			return entry, nil
		}
	}
	if len(library.Problems) > 0 {
		return volume.Entry{}, proto.Errorf(proto.NotFound, "Waygate finds no template %s. %s", name, strings.Join(library.Problems, " "))
	}
	return volume.Entry{}, notFound(library, name, volume.KindTemplate)
}

// materialsOf lists a template's items, commonest first, under the names that the server has for
// them. held is nil if there is nothing to compare with.
func materialsOf(template *volume.Volume, serverVersion int, held map[string]int) (materials []material) {
	needed, tally := map[string]int{}, template.Tally()
	itemsOf := func(state world.State) map[string]int {
		return block.Items(state.Upgraded(template.DataVersion, serverVersion))
	}
	for id, items := range volume.PerState(template, itemsOf) {
		for name, each := range items {
			if tally[id] > 0 {
				needed[name] += each * tally[id]
			}
		}
	}
	for _, name := range volume.CommonestFirst(needed) {
		m := material{Item: name, Count: needed[name], Stacks: inStacks(needed[name], item.StackSize(name))}
		if held != nil {
			m.Have, m.Missing = new(held[name]), new(max(0, m.Count-held[name]))
		}
		materials = append(materials, m)
	}
	return materials
}

// inStacks writes a number as players count it, such as 3×64 + 5.
func inStacks(count, stackSize int) string {
	switch stacks, rest := count/stackSize, count%stackSize; {
	case stacks == 0 || stackSize == 1:
		return fmt.Sprint(count)
	case rest == 0:
		return fmt.Sprintf("%d×%d", stacks, stackSize)
	default:
		return fmt.Sprintf("%d×%d + %d", stacks, stackSize, rest)
	}
}
