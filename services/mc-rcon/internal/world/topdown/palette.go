package topdown

import "image/color"

// Colour returns the colour that maps give a block, so that other pictures can match them.
// known is false for a block that maps leave out or do not recognise. isOre is set if the colour
// is that of a mineral, and not of the rock around it.
func Colour(id string) (colour color.RGBA, known, isOre bool) {
	look := styleOf(id)
	if look.surface == invisible {
		return unknownBlock.rgba(), false, false
	}
	return look.colour.rgba(), look.colour != unknownBlock, look.surface == ore
}
