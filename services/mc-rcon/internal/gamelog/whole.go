package gamelog

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"
)

// Files returns the paths of all of a log's archives, oldest first and without ".gz", and then
// the log's own.
func Files(path string) []string { return append(allArchives(path), path) }

// Date returns the day in an archive's name, as midnight in UTC. The current log has none.
func (f *File) Date() (date time.Time, ok bool) {
	if !archiveName.MatchString(f.Name()) {
		return date, false
	}
	date, err := time.Parse(time.DateOnly, f.Name()[:len(time.DateOnly)])
	return date, err == nil
}

// Tail returns the last bytes of the file as it is stored. Those of an archive hold a checksum of its text.
func (f *File) Tail(size int64) []byte {
	tail := make([]byte, min(size, f.Size()))
	n, _ := f.file.ReadAt(tail, f.Size()-int64(len(tail))) // An error here shows again in Lines.
	return tail[:n]
}

// Lines visits each line that the file had when it was opened. That includes a last line without
// an end, as a crash leaves one. It stops at visit's first error.
func (f *File) Lines(visit func(line string) error) error {
	r, err := f.readerAt(0)
	if err != nil {
		return err
	}
	if !f.gzipped {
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
	older := archives(path)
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
		for line, end := range linesOf(files[i]) {
			if i == last && end > upTo.Offset {
				return
			}
			visit(line)
		}
	}
}

// ReadUnrotated calls read with Files(path). If the log is rotated meanwhile it calls read again,
// because the same lines could then have been in two files or in none.
func ReadUnrotated(path string, read func(files []string) error) error {
	const attempts = 3
	for range attempts {
		files := Files(path)
		if err := read(files); slices.Equal(files, Files(path)) {
			return err
		}
	}
	return errors.New("the log's archives keep changing; try again")
}
