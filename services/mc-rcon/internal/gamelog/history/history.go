// Package history answers questions from all of a server's logs, archives included.
//
// It reads each file once into a digest, which holds only the file's events, and keeps the
// digests in a cache folder. A question is always answered from digests, whether they come from
// the cache or were just made, so the cache can change only the speed.
package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// maxProblems caps the list of files that could not be read.
const maxProblems = 20

// Logs is the log of one server, with its archives.
type Logs struct {
	// Path is that of logs/latest.log.
	Path   string
	Parser gamelog.Parser
	// Zone is the time zone of the log's lines, as gamelog.Zone finds it.
	Zone *time.Location
	// CacheDir is the folder for digests. If it is empty, every question reads the logs.
	CacheDir string
	// Progress may be nil.
	Progress func(done, total int, message string)
}

// Coverage says what part of the past an answer covers.
type Coverage struct {
	// From and To are the times of the first and last line.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// UnreadTotal counts the files that could not be read to their end, of which Unread lists the first 20.
	UnreadTotal int      `json:"unread_total,omitempty"`
	Unread      []string `json:"unread,omitempty"`
	// Note is set if the date of the current log is a guess.
	Note string `json:"note,omitempty"`
}

func (c *Coverage) addProblem(file string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is dropped, because players in chat may see the problem, and need not know the
		// host's folders.
		err = pathErr.Err
	}
	if c.UnreadTotal++; len(c.Unread) < maxProblems {
		c.Unread = append(c.Unread, fmt.Sprintf("%s: %v", filepath.Base(file), err))
	}
}

// scan passes each file's digest to visit, oldest first.
func (l Logs) scan(ctx context.Context, files []string, visit func(*digest)) (coverage Coverage, _ error) {
	var state gamelog.State
	var rotatedAt time.Time // rotatedAt is when the last archive was made.
	for i, path := range files {
		if l.Progress != nil {
			l.Progress(i, len(files), "Reading the logs")
		}
		d, err := l.digestOf(ctx, path, state)
		switch {
		case ctx.Err() != nil:
			return Coverage{}, ctx.Err()
		case d == nil && len(files) == 1:
			return Coverage{}, err
		case errors.Is(err, fs.ErrNotExist) && path == l.Path:
			continue // The current log is missing for a moment during a rotation.
		case err != nil:
			coverage.addProblem(path, err)
			state = gamelog.State{} // The missing lines may hold a stop, so the next start is no sign of a crash.
		default:
			state = d.End
		}
		if d == nil || !d.Dated {
			continue
		}
		if path != l.Path { // The current log needs no correction, because Zone comes from it.
			d.correctForSummerTime(rotatedAt)
		}
		if d.guessedDay {
			coverage.Note = filepath.Base(path) + " has no date in it, and was copied or changed after its last line. Its events may be from an earlier day than is shown."
		}
		d.previousLine, rotatedAt = coverage.To, d.modified
		if coverage.To = d.timeOf(d.Last); coverage.From.IsZero() {
			coverage.From = d.timeOf(d.First)
		}
		visit(d)
	}
	cache(l.CacheDir).keepOnly(files)
	return coverage, nil
}

// digestOf returns a file's digest, given the tracker's state at the start of the file. With an error,
// the digest holds the lines before the error, or is nil if the file could not be opened.
func (l Logs) digestOf(ctx context.Context, path string, state gamelog.State) (*digest, error) {
	file, err := gamelog.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	key := cacheKey(file, l.Parser, state)
	d := cache(l.CacheDir).load(path, key)
	if d == nil {
		if d, err = readDigest(ctx, file, l.Parser, state); err == nil {
			cache(l.CacheDir).store(path, key, d)
		}
	}
	d.date(file, l.Zone)
	return d, err
}
