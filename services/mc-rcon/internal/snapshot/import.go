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
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

const (
	// maxEntries caps the files of an archive.
	maxEntries = 1_000_000
	// maxWorldDepth is how many folders deep a backup is searched for its world.
	maxWorldDepth = 8
)

// A Backup is a copy of a world that something else has made.
type Backup struct {
	// Path is a folder, a .zip or a .tar.gz, with the world at any depth.
	Path string
	// World is the name or path of the world's folder, for a backup that holds several.
	World string
	// Time is when the backup was made. Zero means when the game last saved its world.
	Time time.Time
}

// Import stores a backup as a snapshot. An archive is first unpacked into the store's folder.
func (s Store) Import(ctx context.Context, backup Backup, progress Progress) (Info, error) {
	stat, err := os.Stat(backup.Path)
	if err != nil {
		return Info{}, proto.Errorf(proto.NotFound, "The backup cannot be read: %w", err)
	}
	w, err := s.Writer(ctx)
	if err != nil {
		return Info{}, err
	}
	defer w.Close()
	dir := backup.Path
	if !stat.IsDir() {
		temporary := s.path(".import.tmp")
		defer os.RemoveAll(temporary)
		dir = filepath.Join(temporary, mainRoot)
		if err := s.unpack(ctx, backup.Path, dir); err != nil {
			return Info{}, fmt.Errorf("%s cannot be unpacked, so nothing was imported: %w", backup.Path, err)
		}
	}
	source, err := backup.findWorld(dir)
	if err != nil {
		return Info{}, err
	}
	if err := w.CheckSpace(ctx, source); err != nil {
		return Info{}, err
	}
	if backup.Time.IsZero() {
		backup.Time = lastPlayed(source)
	}
	if now := time.Now(); backup.Time.After(now) {
		backup.Time = now // A snapshot from the future would be the latest for as long.
	}
	return w.Add(ctx, source, Info{Kind: Imported, Time: backup.Time.UTC()}, progress)
}

// lastPlayed returns when the game last saved a world. It prefers the time inside level.dat,
// because copying a file often changes the file's own.
func lastPlayed(w *world.World) time.Time {
	if file, err := os.Open(filepath.Join(w.Dir(), "level.dat")); err == nil {
		defer file.Close()
		level, _ := nbt.Read(file) // A damaged file has no time.
		if millis := level.Get("Data").Get("LastPlayed").Int(); millis > 0 {
			return time.UnixMilli(millis)
		}
	}
	saved, _ := w.Saved()
	return saved
}

// findWorld returns the one world in or under dir.
func (b Backup) findWorld(dir string) (*world.World, error) {
	var found []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, name, "level.dat")); err == nil {
			found = append(found, name)
		} else if strings.Count(name, "/") < maxWorldDepth {
			return nil
		}
		return fs.SkipDir
	})
	if err != nil {
		return nil, fmt.Errorf("The backup cannot be read: %w", err)
	}
	worlds := slices.DeleteFunc(slices.Clone(found), func(name string) bool {
		return slices.ContainsFunc(rootSuffixes[1:], func(suffix string) bool {
			return strings.HasSuffix(name, suffix) && slices.Contains(found, strings.TrimSuffix(name, suffix))
		})
	})
	chosen := slices.DeleteFunc(slices.Clone(worlds), func(name string) bool { return b.World != "" && name != b.World && path.Base(name) != b.World })
	switch {
	case len(worlds) == 0:
		return nil, proto.Errorf(proto.InvalidArguments, "%s holds no Minecraft world: none of its folders has a level.dat.", b.Path)
	case len(chosen) != 1:
		return nil, proto.Errorf(proto.InvalidArguments, "Say with --world which world of %s to import. It holds: %.500s.", b.Path, strings.Join(worlds, ", "))
	}
	return world.Open(filepath.Join(dir, chosen[0]))
}

// unpack writes the regular files of an archive into a new folder.
func (s Store) unpack(ctx context.Context, archive, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	u := &unpacker{store: s, dir: dir}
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

type unpacker struct {
	store   Store
	dir     string
	entries int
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

// link unpacks a hard link, as which tar stores a file that it has stored under another name.
func (u *unpacker) link(name, original string) error {
	from, fromErr := u.place(original)
	to, toErr := u.place(name)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return os.Link(from, to)
}

// write unpacks a regular file. It ignores a symbolic link, whose target is not in the archive.
func (u *unpacker) write(ctx context.Context, name string, info fs.FileInfo, content io.Reader) error {
	if !info.Mode().IsRegular() {
		return nil
	}
	target, err := u.place(name)
	if err == nil {
		// Both formats refuse to deliver more than the size that they declare.
		err = errors.Join(ctx.Err(), u.store.checkFree(u.dir, info.Size()+minReserve))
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
