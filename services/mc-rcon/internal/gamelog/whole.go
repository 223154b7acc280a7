package gamelog

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Files returns the paths of all of a log's archives, oldest first and without ".gz", and then
// the log's own.
func Files(path string) []string { return append(allArchives(filepath.Dir(path)), path) }

// A File is one of Files, opened to be read whole.
type File struct {
	log logFile
	fs.FileInfo
}

// Open opens one of Files.
func Open(path string) (File, error) {
	log, err := open(path)
	if err != nil {
		return File{}, err
	}
	info, err := log.file.Stat()
	if err != nil {
		log.file.Close()
		return File{}, err
	}
	return File{log, info}, nil
}

// Close closes the file.
func (f File) Close() { f.log.file.Close() }

// Date returns the day in an archive's name, as midnight in UTC. The current log has none.
func (f File) Date() (date time.Time, ok bool) {
	if !archiveName.MatchString(f.Name()) {
		return date, false
	}
	date, err := time.Parse(time.DateOnly, f.Name()[:len(time.DateOnly)])
	return date, err == nil
}

// Tail returns the last bytes of the file as it is stored. Those of an archive hold a checksum of its text.
func (f File) Tail(size int64) []byte {
	tail := make([]byte, min(size, f.Size()))
	n, _ := f.log.file.ReadAt(tail, f.Size()-int64(len(tail))) // An error here shows again in Lines.
	return tail[:n]
}

// Lines visits each line that the file had when it was opened. That includes a last line without
// an end, as a crash leaves one. It stops at visit's first error.
func (f File) Lines(visit func(line string) error) error {
	r, err := f.log.readerAt(0)
	if err != nil {
		return err
	}
	if !f.log.gzipped {
		r = io.LimitReader(r, f.Size())
	}
	return readLines(io.MultiReader(r, strings.NewReader("\n")), Position{}, func(text string, _ Position) error { return visit(text) })
}

// Zone returns the time zone in which the server writes the log at path. Lines do not name it, and a
// server in a container often uses a different zone from local. Zone works it out from the difference
// between the last line's time of day and the file's modification time. If that is not the offset of
// any zone, as after a copy, the result is local.
func Zone(path string, local *time.Location) *time.Location {
	const step, writeDelay, day, farthestEast = 15 * time.Minute, 2 * time.Second, 24 * time.Hour, 13 * time.Hour
	file, err := Open(path)
	if err != nil {
		return local
	}
	defer file.Close()
	for _, line := range slices.Backward(strings.Split(string(file.Tail(maxLine)), "\n")) {
		clock, ok := timeOfDay(line)
		if !ok {
			continue
		}
		ahead := (clock - file.ModTime().Sub(file.ModTime().Truncate(day)) + day) % day
		offset := ahead.Round(step)
		_, localOffset := file.ModTime().In(local).Zone()
		if (ahead-offset).Abs() > writeDelay || (offset-time.Duration(localOffset)*time.Second)%day == 0 {
			break
		}
		if offset > farthestEast {
			offset -= day
		}
		return time.FixedZone("", int(offset.Seconds()))
	}
	return local
}

// Replay visits the lines that lead up to a position, so that a Tracker can learn its State. It
// goes back to the server's start, but by at most three files. It leaves out what it cannot read.
func Replay(path string, upTo Position, visit func(line string)) {
	const maxEarlierFiles = 3
	older := archives(filepath.Dir(path))
	files := slices.Concat(older, []string{path})
	last := firstUnread(files, upTo)
	if upTo.Offset == 0 {
		if last = firstUnread(older, upTo); last < 0 {
			last = len(older)
		}
	}
	first := last
	for first > 0 && last-first < maxEarlierFiles && (first == last || Version(files[first]) == "") {
		first--
	}
	for i := max(first, 0); i <= last; i++ {
		log, err := open(files[i])
		if err != nil {
			continue
		}
		_ = log.lines(Position{}, func(text string, next Position) error {
			if i == last && next.Offset > upTo.Offset {
				return io.EOF // Any error stops the reading.
			}
			visit(text)
			return nil
		})
		log.file.Close()
	}
}
