package world

import (
	"cmp"
	"slices"
)

// maxDamageListed caps the list in Damage, so that a badly damaged world cannot fill a result.
const maxDamageListed = 20

// Damage lists the chunks and files that a scan could not read. Scripts embed it in their
// results.
type Damage struct {
	// DamagedTotal counts every chunk and file, of which Damaged lists the first 20.
	DamagedTotal int       `json:"damaged_total,omitempty"`
	Damaged      []Damaged `json:"damaged,omitempty"`
}

// Damaged is a chunk that cannot be read, or a whole file if ChunkPos is nil.
type Damaged struct {
	*ChunkPos
	File    string `json:"file"`
	Problem string `json:"problem"`
}

// DamagedFile describes a file that cannot be read. name is its path within its dimension.
func DamagedFile(name string, err error) Damaged { return Damaged{File: name, Problem: describe(err)} }

// DamagedChunk describes a chunk of a region, entities or poi folder that cannot be read.
func DamagedChunk(folder string, pos ChunkPos, err error) Damaged {
	return Damaged{&pos, pos.Region().File(folder), describe(err)}
}

// Add records a damaged chunk or file. The list is sorted, so it does not depend on the order
// of the calls.
func (d *Damage) Add(damaged Damaged) {
	d.DamagedTotal++
	at, _ := slices.BinarySearchFunc(d.Damaged, damaged, Damaged.compare)
	d.Damaged = slices.Insert(d.Damaged, at, damaged)
	d.Damaged = d.Damaged[:min(len(d.Damaged), maxDamageListed)]
}

// Merge adds the damage that another scan found.
func (d *Damage) Merge(other Damage) {
	for _, damaged := range other.Damaged {
		d.Add(damaged)
	}
	d.DamagedTotal += other.DamagedTotal - len(other.Damaged)
}

// ReadChunk reads a chunk from a source, and records it if it is damaged. The chunk is nil then, and
// if it is not stored.
func (d *Damage) ReadChunk(source ChunkSource, pos ChunkPos) (*Chunk, error) {
	chunk, damaged, err := source.Chunk(pos)
	if damaged != nil {
		d.Add(*damaged)
	}
	return chunk, err
}

func (d Damaged) compare(o Damaged) int {
	if d.File != o.File || d.ChunkPos == nil || o.ChunkPos == nil {
		return cmp.Compare(d.File, o.File)
	}
	return cmp.Or(cmp.Compare(d.Z, o.Z), cmp.Compare(d.X, o.X))
}
