package prices

// Named returns the listed item of exactly that name, apart from case and punctuation, or nil.
func (c *Catalog) Named(name string) *Item {
	if found := c.index.Exact(name); len(found) > 0 {
		return found[0]
	}
	return nil
}
