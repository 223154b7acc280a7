package snapshot

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// These are the limits of an archive. It may unpack to maxExpansion times its size, and to
// minAllowance in any case. A world's chunks are compressed already, so a real one expands far less.
const (
	maxEntries   = 1_000_000
	maxExpansion = 200
	minAllowance = 1e9
)

// unpack writes the regular files of an archive of some size into a new folder. It returns where
// the symbolic links would be. It never makes one, since that could lead out of the folder.
func (s Store) unpack(ctx context.Context, archive string, size int64, dir string) (links []string, err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	u := &unpacker{store: s, dir: dir, allowance: max(size*maxExpansion, minAllowance)}
	err = u.unpack(ctx, archive)
	return u.links, err
}

type unpacker struct {
	store     Store
	dir       string
	allowance int64

	entries int
	bytes   int64
	links   []string
}

func (u *unpacker) unpack(ctx context.Context, archive string) error {
	if zipped, err := zip.OpenReader(archive); err == nil {
		defer zipped.Close()
		return u.unzip(ctx, &zipped.Reader)
	}
	packed, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer packed.Close()
	stream, err := gzip.NewReader(bufio.NewReader(packed))
	if err != nil {
		return errors.New("it is neither a whole .zip nor a .tar.gz")
	}
	return u.untar(ctx, stream)
}

func (u *unpacker) unzip(ctx context.Context, archive *zip.Reader) error {
	for _, entry := range archive.File {
		// Windows PowerShell writes backslashes, also at the end of a folder's name.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if strings.HasSuffix(name, "/") {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.write(ctx, name, entry.FileInfo(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) untar(ctx context.Context, stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, stream) // The gzip checksum is verified at the end.
			return err
		case err == nil && entry.Typeflag == tar.TypeLink:
			err = u.link(entry.Name, entry.Linkname)
		case err == nil && entry.Typeflag != tar.TypeXGlobalHeader:
			err = u.write(ctx, entry.Name, entry.FileInfo(), archive)
		}
		if err != nil {
			return err
		}
	}
}

// place returns where an entry goes, and makes its folder. Like tar, it ignores a leading slash.
func (u *unpacker) place(name string) (string, error) {
	if u.entries++; u.entries > maxEntries {
		return "", fmt.Errorf("it has more than %d files", maxEntries)
	}
	if name = strings.TrimLeft(name, "/"); !filepath.IsLocal(name) {
		return "", fmt.Errorf("its entry %.200q leads outside the archive", name)
	}
	target := filepath.Join(u.dir, name)
	return target, os.MkdirAll(filepath.Dir(target), 0o700)
}

// link unpacks a hard link. That is how tar stores a file that it has already stored under another
// name.
func (u *unpacker) link(name, original string) error {
	from, fromErr := u.place(original)
	to, toErr := u.place(name)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return os.Link(from, to)
}

// write unpacks a regular file, or records a symbolic link.
func (u *unpacker) write(ctx context.Context, name string, info fs.FileInfo, content io.Reader) error {
	if info.Mode()&fs.ModeSymlink != 0 && len(u.links) < maxEntries {
		u.links = append(u.links, filepath.Join(u.dir, name))
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	// The declared size can be relied on, because the zip and tar readers refuse to deliver more.
	if info.Size() < 0 || info.Size() > u.allowance-u.bytes {
		return fmt.Errorf("it holds more than %s, which is over %d times its own size. If it is a real backup, unpack it and import the folder", Size(u.allowance), maxExpansion)
	}
	u.bytes += info.Size()
	target, err := u.place(name)
	if err == nil {
		err = errors.Join(ctx.Err(), u.store.checkFree(u.dir, info.Size()+reserveFor(u.bytes)))
	}
	if err != nil {
		return err
	}
	out, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
