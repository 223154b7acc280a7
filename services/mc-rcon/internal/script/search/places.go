package search

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

func init() { toolbox.Register("find_places", runFindPlaces) }

const placesLimit = 20

type placesArgs struct {
	query
	Biome     string `json:"biome"`
	Structure string `json:"structure"`
}

type placesResult struct {
	Total      int     `json:"total"`
	Places     []place `json:"places"`
	NextCursor string  `json:"next_cursor,omitempty"`
	footer
}

// A place is the middle of a structure, or the nearest spot of a biome within one region.
type place struct {
	Kind string `json:"kind"` // Kind is "biome" or "structure".
	block
	Distance int        `json:"distance"`
	Box      *world.Box `json:"box,omitempty"`
}

func runFindPlaces(ctx context.Context, env *toolbox.Env, args placesArgs) (*placesResult, error) {
	s := &placeSearch{structures: map[string]bool{}}
	if id := asID(args.Biome); id != "" {
		s.biome = world.BiomeID(id)
	}
	if id := asID(args.Structure); id != "" {
		s.structure = world.StructureID(id)
	}
	args.Limit = cmp.Or(args.Limit, placesLimit)
	var err error
	if s.page, err = newPage[place](args.query, fmt.Sprintf("places %q %q", s.biome, s.structure)); err != nil {
		return nil, err
	}
	dimension, files, err := env.DimensionAsSaved(args.Dimension)
	if err != nil {
		return nil, err
	}
	found, err := env.Index.Places(ctx, dimension, world.Scan{Area: s.page.area, Progress: env.Progress}, s.visitStructure)
	if err != nil {
		return nil, err
	}
	reader := candidateReader{dimension.ChunkReader(), &found.Damage}
	defer reader.Close()
	for _, name := range slices.Sorted(maps.Keys(found.Biomes)) {
		if world.BiomeID(name) != s.biome {
			continue
		}
		if err := s.addBiome(ctx, reader, name, found.Biomes[name]); err != nil {
			return nil, err
		}
	}
	result := &placesResult{Total: s.page.total, footer: footer{s.note(found), found.Damage, files}}
	result.Places, result.NextCursor = s.page.finish()
	return result, nil
}

// placeSearch is the state of one run of find_places. With no biome and no structure, it finds
// every structure.
type placeSearch struct {
	biome, structure string
	page             *page[place]

	structures             map[string]bool // These are the ids of the structures in the area.
	sawBiome, sawStructure bool
}

func (s *placeSearch) add(p place) {
	p.Distance = distance(s.page.center, p.Pos)
	s.page.add(key{p.Pos, crc32.ChecksumIEEE([]byte(p.ID))}, p)
}

func (s *placeSearch) visitStructure(found world.Structure) {
	size := found.Box.Size()
	middle := found.Box.Min.Add(world.Pos{X: size.X / 2, Y: size.Y / 2, Z: size.Z / 2})
	if !s.page.area.Contains(middle) {
		return
	}
	s.structures[found.ID] = true
	if isVariant(found.ID, s.structure) || s.structure == "" && s.biome == "" {
		s.sawStructure = true
		s.add(place{Kind: "structure", block: block{found.ID, middle}, Box: &found.Box})
	}
}

// isVariant reports whether a structure is the wanted one or a variant of it, as village_plains is of village.
func isVariant(id, wanted string) bool { return id == wanted || strings.HasPrefix(id, wanted+"_") }

// addBiome adds the nearest spot of a biome in each of the regions that have it.
func (s *placeSearch) addBiome(ctx context.Context, reader candidateReader, name string, regions []index.Candidates) error {
	for _, region := range sortByDistance(s.page, regions, func(c index.Candidates) world.Box { return c.Region.Box() }) {
		if box := region.Region.Box(); s.page.excludes(box) && s.page.area.Covers(box) {
			s.page.total++
			s.sawBiome = true
			continue
		}
		var nearest *world.Pos
		for _, pos := range sortByDistance(s.page, slices.Collect(region.Chunks()), world.ChunkPos.Box) {
			if nearest != nil && s.page.distance(pos.Box().Nearest(s.page.center)) >= s.page.distance(*nearest) {
				break
			}
			chunk, sections, err := reader.read(ctx, pos)
			if err != nil {
				return err
			}
			if chunk != nil {
				nearest = s.nearestSpot(chunk, sections, name, nearest)
			}
		}
		if nearest != nil {
			s.sawBiome = true
			s.add(place{Kind: "biome", block: block{name, *nearest}})
			s.page.trim()
		}
	}
	return nil
}

// nearestSpot returns the chunk's nearest spot of a biome if it is nearer than best, and otherwise best.
func (s *placeSearch) nearestSpot(chunk *world.Chunk, sections world.Sections, name string, best *world.Pos) *world.Pos {
	var columns []world.Pos
	for i := range 16 * 16 {
		column := chunk.Pos.Box().Min.Add(world.Pos{X: i % 16, Z: i / 16})
		if s.page.area.Contains(column) && (best == nil || s.page.distance(column) < s.page.distance(*best)) {
			columns = append(columns, column)
		}
	}
	biomes := chunk.Biomes(sections)
	for _, spot := range sortByDistance(s.page, columns, func(p world.Pos) world.Box { return world.Box{Min: p, Max: p} }) {
		if y, found := heightIn(name, spot, biomes, sections); found {
			spot.Y = y
			return &spot
		}
	}
	return best
}

// heightIn returns the height of a column's highest block that is in a biome. If the biome has
// only air there, it returns the biome's lowest height.
func heightIn(name string, at world.Pos, biomes world.Biomes, sections world.Sections) (y int, found bool) {
	if len(sections) == 0 { // The blocks are from before 1.13.
		const seaLevel = 63
		at.Y = seaLevel
		return at.Y, biomes.At(at) == name
	}
	for i := range slices.Backward(sections) {
		section := &sections[i]
		for at.Y = section.MinY + 15; at.Y >= section.MinY; at.Y-- {
			biome := section.Biome(at)
			if biome == "" {
				biome = biomes.At(at)
			}
			if biome != name {
				continue
			}
			if y, found = at.Y, true; !section.Palette[section.Index(at)].IsAir() {
				return y, true
			}
		}
	}
	return y, found
}

func (s *placeSearch) note(found index.Places) string {
	if found.NoLand() {
		return noLand
	}
	var notes []string
	biomes, structures := slices.Collect(maps.Keys(found.Biomes)), slices.Collect(maps.Keys(s.structures))
	switch {
	case s.biome == "" || s.sawBiome:
	case slices.ContainsFunc(structures, func(id string) bool { return isVariant(id, s.biome) }):
		notes = append(notes, fmt.Sprintf("%s is not a biome. Pass it as structure.", s.biome))
	default:
		notes = append(notes, notGenerated(s.biome, biomes))
	}
	switch {
	case s.structure == "" || s.sawStructure:
	case slices.Contains(biomes, s.structure):
		notes = append(notes, fmt.Sprintf("%s is not a structure. Pass it as biome.", s.structure))
	default:
		notes = append(notes, notGenerated(s.structure, structures), "A structure that reaches in from beyond the generated land is not known either.")
	}
	if s.biome == "" && s.structure == "" && len(biomes) > 0 {
		notes = append(notes, fmt.Sprintf("These are structures. The biomes include: %s.", listOf(biomes)))
	}
	if s.biome == "" && found.Outdated > 0 {
		notes = append(notes, fmt.Sprintf("%d chunks were last saved before 1.13, and do not record their structures.", found.Outdated))
	}
	return sentences(notes...)
}

func notGenerated(id string, known []string) string {
	note := sentences(fmt.Sprintf("The generated land has no %s.", id), nearMiss(id, known))
	if len(known) > 0 {
		note += fmt.Sprintf(" It has: %s.", listOf(known))
	}
	return note + " The game's locate command also looks beyond it."
}

func listOf(ids []string) string {
	var list suggestions
	for _, id := range ids {
		list.add(strings.TrimPrefix(id, "minecraft:"))
	}
	return list.list()
}
