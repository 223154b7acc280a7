package shape

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// layers draws text: layers from the bottom up, rows from north to south, and characters from
// west to east. Unless the legend says otherwise, a dot is air and a space leaves what is there.
func (p *planner) layers(s Step) (drawing, error) {
	legend := map[rune]mix{' ': nil, '.': {{world.Air, 1}}}
	for _, key := range slices.Sorted(maps.Keys(s.Legend)) {
		symbol, _ := utf8.DecodeRuneInString(key)
		if utf8.RuneCountInString(key) != 1 {
			p.report(fmt.Errorf("the legend's key %.20q is not one character", key))
		}
		if legend[symbol] = nil; s.Legend[key] != "" && s.Legend[key] != "keep" {
			legend[symbol] = p.mix(s.Legend[key])
		}
	}
	each := func(visit func(symbol rune, offset world.Pos)) {
		for y, layer := range s.Layers {
			for z, row := range layer {
				for x, symbol := range []rune(row) {
					visit(symbol, world.Pos{X: x, Y: y, Z: z})
				}
			}
		}
	}
	var far world.Pos
	each(func(symbol rune, offset world.Pos) {
		far = world.Pos{X: max(far.X, offset.X), Y: offset.Y, Z: max(far.Z, offset.Z)}
		if _, known := legend[symbol]; !known {
			p.report(fmt.Errorf("the legend lacks %q, which is in row %d of layer %d", symbol, offset.Z+1, offset.Y+1))
			legend[symbol] = nil
		}
	})
	return drawing{box: world.Between(s.start(), s.start().Add(far)), draw: func(c *canvas) error {
		brushes := map[rune]func(world.Pos){}
		for _, symbol := range slices.Sorted(maps.Keys(legend)) {
			brushes[symbol] = c.brush(legend[symbol])
		}
		each(func(symbol rune, offset world.Pos) { brushes[symbol](s.start().Add(offset)) })
		return nil
	}}, nil
}
