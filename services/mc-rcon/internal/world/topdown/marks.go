package topdown

import (
	"image"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Mark is a position that a map points out.
type Mark struct {
	X int  `json:"x"`
	Y *int `json:"y,omitempty"`
	Z int  `json:"z"`
	// Label is written beside the mark where there is room.
	Label string `json:"label,omitempty"`
}

// MarkAt returns a mark at a block.
func MarkAt(pos world.Pos, label string) Mark { return Mark{pos.X, &pos.Y, pos.Z, label} }

// markColours stand out from land and sea, and from each other.
var markColours = [...]struct {
	name   string
	colour RGB
}{
	{"magenta", 0xff2bd6}, {"yellow", 0xffec1f}, {"cyan", 0x30f5ee}, {"orange", 0xff8a00},
	{"white", 0xffffff}, {"red", 0xff0f1e}, {"violet", 0x9b3dff}, {"lime", 0xa6ff00},
}

// MaxGroups is how many groups of marks a map can have.
const MaxGroups = len(markColours)

// markRadius is half the width of a mark, in pixels.
const markRadius = 5

// A group is marks that mean the same, and so look the same.
type group struct {
	name    string
	colour  RGB
	isCross bool
	marks   []Mark
}

// AddMarks adds a group of marks, drawn as crosses or else as diamonds, and returns the name of
// their colour. They must lie within the map.
func (m *Map) AddMarks(name string, marks []Mark, asCrosses bool) (colour string) {
	next := markColours[len(m.groups)]
	m.groups = append(m.groups, group{name, next.colour, asCrosses, marks})
	return next.name
}

// drawMarks draws the groups, the first on top, and then the labels that hide nothing else.
func (f frame) drawMarks(m *Map) {
	var taken []image.Rectangle
	for _, g := range slices.Backward(m.groups) {
		for _, mark := range slices.Backward(g.marks) {
			f.symbol(f.pixelOf(m, mark.X, mark.Z), g)
		}
	}
	for _, g := range m.groups {
		for _, mark := range g.marks {
			text, at := fitted(mark.Label, 24), f.pixelOf(m, mark.X, mark.Z)
			width := len([]rune(text))*letterWidth + 4
			right := image.Rect(0, -9, width, 9).Add(at).Add(image.Pt(markRadius+4, 0))
			for _, box := range []image.Rectangle{right, right.Sub(image.Pt(width+2*markRadius+7, 0))} {
				if text != "" && box.In(f.inner) && !slices.ContainsFunc(taken, box.Overlaps) {
					f.fill(box, paper)
					f.write(box.Min.X+2, box.Max.Y-5, text)
					taken = append(taken, box)
					break
				}
			}
		}
	}
}

// symbol draws one mark of a group, with a black edge.
func (f frame) symbol(center image.Point, g group) {
	for _, pass := range []struct {
		grow   int
		colour RGB
	}{{1, black}, {0, g.colour}} {
		for row := -markRadius; row <= markRadius; row++ {
			reach := markRadius - max(row, -row)
			parts := []image.Rectangle{image.Rect(-reach, row, reach+1, row+1)}
			if g.isCross {
				parts = []image.Rectangle{image.Rect(row-1, row, row+2, row+1), image.Rect(-row-1, row, -row+2, row+1)}
			}
			for _, part := range parts {
				f.fill(part.Add(center).Inset(-pass.grow), pass.colour)
			}
		}
	}
}

// fitted cuts a text to so many characters.
func fitted(text string, most int) string {
	if characters := []rune(text); len(characters) > most {
		return string(characters[:most-2]) + ".."
	}
	return text
}
