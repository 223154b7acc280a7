// Package gamelog reads a Minecraft server's log. Follower tails it through rotations,
// Backward reads it newest first, Parser says what a line means, and Tracker turns a run of
// lines into events. The packages events, history and saving, and the tool recent_log, are
// built on it.
package gamelog

import (
	"errors"
	"io/fs"
	"runtime"
	"time"
)

// liveWindow is the longest gap between two polls in which new lines still count as live.
// After a longer gap they are Late.
const liveWindow = 10 * time.Second

// Line is a finished line of the log, or a gap in it.
type Line struct {
	Text string
	// Gap is set, instead of Text, where lines may be missing.
	Gap bool
	// Next is where to resume once the line has been dealt with.
	Next Position
	// Late is set on a line that was written while nobody was following.
	Late    bool
	Written time.Time
}

// Follower tails a log. It copes with a log that is rotated, truncated or missing for a while.
type Follower struct {
	path     string
	position Position
	polled   time.Time
	// previous is the file as last polled. It still has its final lines after
	// being renamed or removed.
	previous *File
}

// Follow returns a follower of the log at path that resumes at from.
func Follow(path string, from Position) *Follower {
	return &Follower{path: path, position: from}
}

// End returns the position after a log's last finished line. A missing log is empty.
func End(path string) (Position, error) {
	f := Follow(path, Position{Archive: newestArchive(archives(path))})
	defer f.Close()
	f.polled = time.Now()
	err := f.Poll(func(Line) error { return nil })
	return f.position, err
}

// Position returns where the follower has got to.
func (f *Follower) Position() Position { return f.position }

// Close releases the file. A later Poll opens it again.
func (f *Follower) Close() {
	if f.previous != nil {
		f.previous.Close()
		f.previous = nil
	}
}

// Poll hands every new line to handle. If that fails, Poll returns the error and
// offers the same line again next time.
func (f *Follower) Poll(handle func(Line) error) error {
	p := poll{Follower: f, handle: handle, late: time.Since(f.polled) > liveWindow}
	if f.position.Offset == 0 {
		// The archives are listed before the log is opened. Otherwise a file that is archived
		// in between would be read twice.
		p.rotated = firstUnread(archives(f.path), f.position) >= 0
	}
	file, err := Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := p.finishPrevious(); err != nil {
			return err
		}
		if !p.late {
			f.polled = time.Now()
		}
		return nil
	} else if err != nil {
		return err
	}
	if err := p.readCurrent(file); err != nil {
		file.Close()
		return err
	}
	f.Close()
	f.previous, f.polled = file, time.Now()
	if runtime.GOOS == "windows" {
		f.Close() // On Windows the server cannot rename a file that is open.
	}
	return nil
}

// poll is the state of one call to Poll.
type poll struct {
	*Follower
	handle func(Line) error
	late   bool
	// rotated is set when the position is at the start of a file that has since been archived.
	rotated bool
}

// readCurrent reads the new lines of the current log. If the log has been rotated since the
// last poll, it first reads what is left of the older files.
func (p poll) readCurrent(current *File) error {
	if p.rotated || !current.contains(p.position) {
		if err := p.finishPrevious(); err != nil {
			return err
		}
		paths := archives(p.path)
		complete, err := p.readArchives(paths)
		if err != nil {
			return err
		}
		next := p.position.nextFile()
		next.Archive = newestArchive(paths)
		if !complete && p.late {
			if err := p.handle(Line{Gap: true, Next: next, Written: time.Now()}); err != nil {
				return err
			}
		}
		p.position = next
	}
	if current.Size() == p.position.Offset {
		return nil // Most polls end here, which spares them a buffer for reading.
	}
	return p.read(current, p.position)
}

// finishPrevious reads the last lines of the file that the previous poll left open.
func (p poll) finishPrevious() error {
	if p.previous != nil && p.previous.contains(p.position) {
		return p.read(p.previous, p.position)
	}
	return nil
}

// read passes the lines after start to the handler, and advances the position past each.
func (p poll) read(from *File, start Position) error {
	written := func(string) time.Time { return time.Now() }
	if p.late {
		written = from.timestamper(start)
	}
	return from.lines(start, func(text string, next Position) error {
		if err := p.handle(Line{Text: text, Next: next, Late: p.late, Written: written(text)}); err != nil {
			return handlerError{err}
		}
		p.position = next
		return nil
	})
}

// handlerError wraps an error from Poll's handler, to tell it apart from an error in reading a
// file.
type handlerError struct{ error }

func (e handlerError) Unwrap() error { return e.error }
