package gamelog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

const (
	// Window is how many bytes of text Recent, Backward and Version read.
	Window = 4 << 20
	// maxUnpacked is the largest archive whose end is read. All of it must be unpacked to get there.
	maxUnpacked = 256 << 20
)

// ErrOlderUnread marks the error with which Backward stops before the log's beginning.
var ErrOlderUnread = errors.New("Older lines were not read")

var errPastWindow = fmt.Errorf("%w, because they lie before the last %d MiB.", ErrOlderUnread, Window>>20)

// Recent returns the finished lines in the last Window bytes of a log, and
// whether the log holds more. It does not look at the archives.
func Recent(path string) (lines []string, more bool, err error) {
	end, err := readTail(path, Window)
	return end.finishedLines(), end.cut, err
}

// Backward visits the lines of a log and then of its archives, newest first,
// until visit returns false. If it reaches a limit or a damaged archive before
// that, the error wraps ErrOlderUnread. A missing log that has archives is empty,
// as it is for a moment during a rotation.
func Backward(path string, visit func(line string) bool) error {
	var end tail
	var older []string
	err := ReadUnrotated(path, func(files []string) (err error) {
		older = files[:len(files)-1]
		if end, err = readTail(path, Window); errors.Is(err, fs.ErrNotExist) && len(older) > 0 {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	room := int64(Window)
	for opened := 0; ; opened++ {
		for _, line := range slices.Backward(end.finishedLines()) {
			if !visit(line) {
				return nil
			}
		}
		switch {
		case end.cut:
			return errPastWindow
		case opened == len(older):
			return nil
		case opened == maxArchives:
			return fmt.Errorf("%w, because they lie before the newest %d archives.", ErrOlderUnread, maxArchives)
		}
		room -= int64(len(end.text))
		if end, err = readTail(older[len(older)-1-opened], room); err != nil {
			return fmt.Errorf("%w: %w.", ErrOlderUnread, err)
		}
		if end.text != "" && !strings.HasSuffix(end.text, "\n") {
			end.text += "\n" // A crash cut the archive's last line short, and nothing will be added to it.
		}
	}
}

// tail is the last part of a file's text.
type tail struct {
	text string
	cut  bool // cut is set if the file has more text before it.
}

// readTail returns the last size bytes of text in a log or an archive.
func readTail(path string, size int64) (tail, error) {
	log, err := Open(path)
	if err != nil {
		return tail{}, err
	}
	defer log.Close()
	length, err := log.length()
	if err != nil {
		return tail{}, fmt.Errorf("%s: %w", log.file.Name(), err)
	}
	start := max(0, length-size)
	r, err := log.readerAt(start)
	if err != nil {
		return tail{}, err
	}
	text, err := io.ReadAll(io.LimitReader(r, size))
	return tail{string(text), start > 0}, err
}

// length returns the size of the file's text, which for an archive means unpacking it.
func (f *File) length() (int64, error) {
	if !f.gzipped {
		return f.Size(), nil
	}
	r, err := f.readerAt(0)
	if err != nil {
		return 0, err
	}
	length, err := io.Copy(io.Discard, io.LimitReader(r, maxUnpacked+1))
	if length > maxUnpacked {
		return 0, fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)
	}
	return length, err
}

// finishedLines returns the complete lines. It leaves out a last line that has no end yet, and
// a first line that may have lost its start.
func (e tail) finishedLines() []string {
	lines := strings.Split(e.text, "\n")
	lines = lines[:len(lines)-1]
	if e.cut && len(lines) > 0 {
		lines = lines[1:]
	}
	return lines
}

// Version returns the version that the server logged as it started, within the first Window
// bytes of a log. It is empty if the file cannot be read, or if it was begun after the start,
// as a log is each midnight.
func Version(path string) string {
	for line, end := range linesOf(path) {
		if (Parser{}).Saving(line) == SavingReset { // This is the quickest test for the line of a start.
			return Parser{}.Parse(line).Text
		}
		if end > Window {
			break
		}
	}
	return ""
}
