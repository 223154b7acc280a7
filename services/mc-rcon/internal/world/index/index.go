// Package index answers questions about a whole world.
package index

// An Index answers questions about a world. A nil Index reads the files each time.
type Index struct{}
