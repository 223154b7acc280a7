// Package index answers questions about a whole world without reading all of it each time.
//
// It keeps a summary of each region file in a bbolt database: how many of each block its chunks
// have, and their block entities, entities, biomes and structures. Every query first compares
// each file's stamp with that of its summary, and summarizes the chunks that have changed, so an
// answer is never older than the files. Maintain does the same in the background.
//
// The database is only a cache. A query that cannot use it makes the same summaries and throws
// them away, so it gives the same answer. A chunk that is damaged, very large or of an unknown
// form has no summary, or only part of one, and a query that needs more reads it from its file.
package index

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/waygate/waygate/internal/version"
)

// format is the version of what the database holds. Raise it when a summary changes.
const format = 1

// An Index answers questions about worlds. It is safe for concurrent use, also by several
// processes, and holds no memory or open file between queries. A nil Index stores nothing.
type Index struct {
	// Dir is the folder of the database. It is made when it is first needed.
	Dir string
	// Logger is told when the database cannot be used. Nil means nobody is.
	Logger *slog.Logger
	// Now tells the time. Nil means time.Now.
	Now func() time.Time

	// mu is held during a transaction.
	mu sync.RWMutex
	// busyUntil is when to retry a database that another process keeps locked, in Unix seconds.
	busyUntil atomic.Int64
	// warned is set once the present failure has been logged.
	warned atomic.Bool

	// summarized counts the chunks that were decoded in order to summarize them.
	summarized atomic.Int64
}

// Path returns the database's file. Each build of Waygate has its own, because a summary holds
// what one build made of a chunk, and the next may read it better.
func (x *Index) Path() string {
	return filepath.Join(x.Dir, fmt.Sprintf("index-%d-%08x.db", format, uint32(xxhash.Sum64String(version.String()))))
}

func (x *Index) now() time.Time {
	if x == nil || x.Now == nil {
		return time.Now()
	}
	return x.Now()
}
