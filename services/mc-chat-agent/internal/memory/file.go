package memory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/proto"
)

const (
	formatVersion = 1
	maxFileBytes  = 1 << 20
	lockRetry     = 10 * time.Millisecond
)

// versionMark matches the comment that gives a file's format version. A file without it, such as
// one written by hand, is of version 1.
var versionMark = regexp.MustCompile(`\A<!-- waygate memory v(\d{1,9}) -->\s*`)

// file is one Markdown file. Its errors can reach players, so they name no path.
type file struct {
	path     string
	what     string
	maxBytes int
	perm     fs.FileMode
	header   string
	builtIn  string // This is the content of a file that does not exist yet.
}

func (f file) read() (text string, exists bool, err error) {
	text, err = textfile.Read(f.path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("<!-- waygate memory v%d -->\n%s%s", formatVersion, f.header, f.builtIn), false, nil
	}
	if err != nil {
		return "", true, f.failed("read", err)
	}
	// UTF-16 without a byte order mark can pass for UTF-8, but has NUL bytes.
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", true, proto.Errorf(proto.NotConfigured, "%s is not UTF-8, so it is left alone. The operator must save it as UTF-8.", f.what)
	}
	if mark := versionMark.FindStringSubmatch(text); mark != nil {
		if version, _ := strconv.Atoi(mark[1]); version > formatVersion {
			return "", true, proto.Errorf(proto.NotConfigured, "%s was written by a newer Waygate, so it is left alone. The operator must upgrade.", f.what)
		}
	}
	return text, true, nil
}

// show returns the text for a reader. Of a file that is too large it returns
// the start, with an error.
func (f file) show() (string, error) {
	text, exists, err := f.read()
	if err != nil || (!exists && f.builtIn == "") {
		return "", err
	}
	text = versionMark.ReplaceAllString(text, "")
	if len(text) > f.maxBytes {
		return plaintext.Clip(text, f.maxBytes), proto.Errorf(proto.TooLarge, "%s is over %d KiB, so its end is left out. The operator must shorten it.", f.what, f.maxBytes>>10)
	}
	return text, nil
}

func (f file) append(ctx context.Context, line string) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return f.failed("written", err)
	}
	defer unlock() //nolint:errcheck // the lock goes with the process in any case

	text, _, err := f.read()
	if err != nil {
		return err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	text += line + "\n"
	if len(text) > f.maxBytes {
		return proto.Errorf(proto.TooLarge, "%s is full (%d KiB), so nothing was saved. Ask the operator to shorten it.", f.what, f.maxBytes>>10)
	}
	// Line ends and permissions stay as they are, so that git shows one new line.
	if old, _ := os.ReadFile(f.path); bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if info, err := os.Stat(f.path); err == nil {
		f.perm = info.Mode().Perm()
	}
	if err := atomicfile.Write(f.path, []byte(text), f.perm); err != nil {
		return f.failed("written", err)
	}
	return nil
}

// lock takes a lock on the file's folder. It works across processes, since several servers' agents
// can share a file.
func (f file) lock(ctx context.Context) (unlock func() error, err error) {
	path := f.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".waygate.lock"))
	_, err = lock.TryLockContext(ctx, lockRetry)
	return lock.Unlock, err
}

func (f file) failed(verb string, err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err) // The innermost error has the cause without the path.
	}
	return proto.Errorf(proto.Failed, "%s cannot be %s (%w). `waygate doctor` shows the operator where it is.", f.what, verb, err)
}
