package gamelog

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/proto"
)

// maxLine is the longest line that is read. Longer ones count as empty.
const maxLine = 64 << 10

// A File is an open log file, current or archived. Its FileInfo is from when it was opened.
type File struct {
	fs.FileInfo
	file    *os.File
	gzipped bool
}

// Open opens the current log, or an archive by its name without ".gz".
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	gzipped := err != nil && archiveName.MatchString(filepath.Base(path))
	if gzipped {
		file, err = os.Open(path + ".gz")
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{info, file, gzipped}, nil
}

// Close closes the file.
func (f *File) Close() { f.file.Close() }

// readerAt returns the file's text from an offset on. An archive is unpacked up to there.
func (f *File) readerAt(offset int64) (io.Reader, error) {
	if !f.gzipped {
		_, err := f.file.Seek(offset, io.SeekStart)
		return f.file, err
	}
	unpacked, err := gzip.NewReader(io.NewSectionReader(f.file, 0, math.MaxInt64))
	if err == nil {
		_, err = io.CopyN(io.Discard, unpacked, offset)
	}
	return unpacked, err
}

// contains reports whether p is a position in this file.
func (f *File) contains(p Position) bool {
	if p.Offset == 0 {
		return true
	}
	return f.hasAt(0, p.First) && f.hasAt(p.Offset-int64(p.Last.Size), p.Last)
}

// hasAt reports whether the line at an offset has the fingerprint.
func (f *File) hasAt(offset int64, want fingerprint) bool {
	r, err := f.readerAt(offset)
	if err != nil {
		return false
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(want.Size)))
	return err == nil && fingerprintOf(text) == want
}

// lines visits each finished line after at.
func (f *File) lines(at Position, visit func(text string, next Position) error) error {
	r, err := f.readerAt(at.Offset)
	if err != nil {
		return err
	}
	return readLines(r, at, visit)
}

// readLines visits each finished line of r, which starts at a position.
func readLines(r io.Reader, at Position, visit func(text string, next Position) error) error {
	buffered := bufio.NewReaderSize(r, maxLine)
	for overlong := false; ; {
		piece, err := buffered.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			at, overlong = at.after(piece), true
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		at = at.after(piece)
		if overlong {
			piece, overlong = nil, false // The end of an overlong line must not be taken for a line of its own.
		}
		if err := visit(strings.TrimRight(string(piece), "\r\n"), at); err != nil {
			return err
		}
	}
}

// timestamper returns a function that estimates when a line was written. A header holds only a
// time of day in an unknown zone, so the estimate counts back from the last line, which was
// written at the file's modification time.
func (f *File) timestamper(from Position) func(text string) time.Time {
	modified := time.Now()
	if info, err := f.file.Stat(); err == nil {
		modified = times.Earlier(modified, info.ModTime())
	}
	var last time.Duration
	_ = f.lines(from, func(text string, _ Position) error { // An error here shows again when the lines are read for the handler.
		if clock, ok := timeOfDay(text); ok {
			last = clock
		}
		return nil
	})
	return func(text string) time.Time {
		clock, ok := timeOfDay(text)
		earlier := last - clock
		if earlier < -time.Minute { // Midnight lies in between. A smaller step back is only two threads out of order.
			earlier += 24 * time.Hour
		}
		if !ok || earlier < 0 {
			return modified
		}
		return modified.Add(-earlier)
	}
}

// linesOf yields each finished line of a log or an archive, with the offset of its end. It ends
// without an error at whatever cannot be read.
func linesOf(path string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		file, err := Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		_ = file.lines(Position{}, func(text string, next Position) error {
			if !yield(text, next.Offset) {
				return io.EOF // Any error stops the reading.
			}
			return nil
		})
	}
}

// Unreadable adds the fix to an error from reading the log.
func Unreadable(err error) error {
	return proto.Errorf(proto.NotConfigured, "The log cannot be read (%w). Check MC_DIR or LOG_PATH, and start the server once if it is new.", err)
}
