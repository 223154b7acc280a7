package runelite

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/waygate/waygate/internal/times"
)

const (
	maxFileBytes = 16 << 20
	readBuffer   = 32 << 10
	// maxAttempts is how many polls try a version of a file before it counts as broken, and not as half written.
	maxAttempts = 3
)

// file follows one file. Every read in this package goes through it. Its errors quote neither the file's text nor
// its path, which holds the PC's user name.
type file struct {
	path     string
	info     fs.FileInfo // It describes the version that was tried last, or is nil if there is no file.
	attempts int         // It counts the failed reads of that version.
	err      error
}

// load passes the file's text to parse if it has changed, or is worth another try. It reports whether parse succeeded.
func (f *file) load(parse func(text []byte, modified time.Time) error) bool {
	info, err := os.Lstat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		*f = file{path: f.path}
		return false
	} else if err != nil {
		f.info, f.attempts, f.err = nil, maxAttempts, withoutPath(err)
		return false
	}
	same := f.info != nil && info.Size() == f.info.Size() && info.ModTime().Equal(f.info.ModTime()) && info.Mode() == f.info.Mode()
	if !same {
		f.attempts = 0
	} else if f.err == nil || f.attempts >= maxAttempts {
		return false
	}
	f.info, f.err = info, read(f.path, info, parse)
	if f.err != nil {
		f.attempts++
	}
	return f.err == nil
}

func read(path string, info fs.FileInfo, parse func(text []byte, modified time.Time) error) error {
	switch {
	case !info.Mode().IsRegular(): // A link could lead to any of the files that must stay unopened.
		return errors.New("it is a link or a folder, and not a plain file")
	case info.Size() > maxFileBytes:
		return fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	text, err := readText(path, info.Size())
	if err != nil {
		return withoutPath(err)
	}
	return parse(text, times.Earlier(info.ModTime(), time.Now()))
}

// readText reads a file of about some size, without its byte order mark. Unlike textfile.Read, it makes only one copy
// of the text, which matters for a file that is written every three seconds.
func readText(path string, size int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var text bytes.Buffer
	text.Grow(int(size) + bytes.MinRead)
	_, err = text.ReadFrom(transform.NewReader(bufio.NewReaderSize(io.LimitReader(f, maxFileBytes), readBuffer), unicode.BOMOverride(transform.Nop)))
	return text.Bytes(), err
}

// problem returns why the file cannot be read, once maxAttempts reads in a row have failed.
func (f *file) problem() error {
	if f.attempts < maxAttempts {
		return nil
	}
	return f.err
}

// withoutPath returns the cause of a failed read, without the path.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return errors.New("it is not text")
}

// exportTime returns the time that an export gives itself, but none later than the file's. Otherwise an export made
// under a wrong clock would look new at every start.
func exportTime(stated, modified time.Time) time.Time {
	const coarsest = 2 * time.Second // A file system may round its times down by this much.
	return times.Earlier(stated, times.Earlier(modified.Add(coarsest), time.Now()))
}
