package world

import "slices"

// StoredAlike reports whether two sections store their blocks in the same way. That is much
// quicker than comparing the blocks, which may be the same even if it reports false.
func (s *Section) StoredAlike(other *Section) bool {
	sameState := func(a, b State) bool { return a.Name == b.Name && a.Properties.Equal(b.Properties) }
	return s.blocks.split == other.blocks.split && s.blocks.longs.Equal(other.blocks.longs) && slices.EqualFunc(s.Palette, other.Palette, sameState)
}
