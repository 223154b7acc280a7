package gamelog

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxLine is the longest line that is read. Longer ones count as empty.
const maxLine = 64 << 10

// logFile is an open log file, current or archived.
type logFile struct {
	file    *os.File
	gzipped bool
}

// open opens the current log, or an archive by its name without ".gz".
func open(path string) (logFile, error) {
	file, err := os.Open(path)
	gzipped := err != nil && archiveName.MatchString(filepath.Base(path))
	if gzipped {
		file, err = os.Open(path + ".gz")
	}
	return logFile{file, gzipped}, err
}

// readerAt returns the file's text from an offset on. An archive is unpacked up to there.
func (s logFile) readerAt(offset int64) (io.Reader, error) {
	if !s.gzipped {
		_, err := s.file.Seek(offset, io.SeekStart)
		return s.file, err
	}
	unpacked, err := gzip.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64))
	if err == nil {
		_, err = io.CopyN(io.Discard, unpacked, offset)
	}
	return unpacked, err
}

// contains reports whether p is a position in this file.
func (s logFile) contains(p Position) bool {
	if p.Offset == 0 {
		return true
	}
	return s.hasAt(0, p.First) && s.hasAt(p.Offset-int64(p.Last.Size), p.Last)
}

// hasAt reports whether the line at an offset has the fingerprint.
func (s logFile) hasAt(offset int64, want fingerprint) bool {
	r, err := s.readerAt(offset)
	if err != nil {
		return false
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(want.Size)))
	return err == nil && fingerprintOf(text) == want
}

// lines visits each finished line after at.
func (s logFile) lines(at Position, visit func(text string, next Position) error) error {
	r, err := s.readerAt(at.Offset)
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
func (s logFile) timestamper(from Position) func(text string) time.Time {
	modified := time.Now()
	if info, err := s.file.Stat(); err == nil && info.ModTime().Before(modified) {
		modified = info.ModTime()
	}
	var last time.Duration
	_ = s.lines(from, func(text string, _ Position) error { // An error here shows again when the lines are read for the handler.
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
