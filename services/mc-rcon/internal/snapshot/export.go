package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// stagingName is the subfolder that holds an export until it is complete. Without it the game could
// open half a world, and would generate the rest anew.
const stagingName = "incomplete-export"

// Exported says what Export wrote.
type Exported struct {
	// Folders are the world folder, and any that a Bukkit server expects beside it.
	Folders []string
	// Skipped are the files that are missing or lack chunks, because the store is damaged.
	Skipped []string
}

// Export writes the snapshot as a world folder at dir, an absolute path where there is nothing
// or an empty folder. It fails on damaged content unless skipDamaged is set, and leaves no
// files behind if it fails.
func (s *Snapshot) Export(ctx context.Context, dir string, skipDamaged bool, progress world.Progress) (exported Exported, err error) {
	paths := slices.Sorted(maps.Keys(s.files))
	var suffixes []string
	for _, suffix := range rootSuffixes {
		if suffix != "" && !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, mainRoot+suffix+"/") }) {
			continue
		}
		if entries, err := os.ReadDir(dir + suffix); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Exported{}, proto.Errorf(proto.Conflict, "%s exists already, and an export overwrites nothing. Name a new folder.", dir+suffix)
		}
		suffixes, exported.Folders = append(suffixes, suffix), append(exported.Folders, dir+suffix)
	}
	for _, folder := range exported.Folders {
		if _, missing := os.Stat(folder); missing != nil {
			defer os.Remove(folder) // This removes it only if it is still empty.
		}
		defer os.RemoveAll(filepath.Join(folder, stagingName))
		if err := os.MkdirAll(filepath.Join(folder, stagingName), 0o755); err != nil {
			return Exported{}, fmt.Errorf("The export cannot be written: %w", err)
		}
	}
	if err := s.store.checkFree(dir, s.WorldBytes+minReserve); err != nil {
		return Exported{}, err
	}
	for i, path := range paths {
		root, inside, _ := strings.Cut(path, "/")
		if !slices.Contains(suffixes, strings.TrimPrefix(root, mainRoot)) || !filepath.IsLocal(inside) {
			return Exported{}, fmt.Errorf("%w: the manifest lists %q, which is outside the world", ErrDamaged, path)
		}
		err := s.store.exportFile(ctx, s.files[path], filepath.Join(onDisk(dir, root), stagingName, inside))
		switch {
		case errors.Is(err, ErrDamaged) && skipDamaged:
			exported.Skipped = append(exported.Skipped, path)
		case err != nil:
			return Exported{}, fmt.Errorf("%s cannot be exported: %w", path, err)
		}
		progress.Report(i+1, len(paths), "Writing the world's files")
	}
	for _, folder := range slices.Backward(exported.Folders) {
		if err := unstage(folder); err != nil {
			return Exported{}, err
		}
	}
	return exported, nil
}

// unstage moves a finished export into its folder. Renaming the staging folder itself would not
// work where the export's folder is a mount point.
func unstage(folder string) error {
	entries, err := os.ReadDir(filepath.Join(folder, stagingName))
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(folder, stagingName, entry.Name()), filepath.Join(folder, entry.Name())))
	}
	return errors.Join(err, atomicfile.SyncDir(folder))
}

// exportFile writes one file. With ErrDamaged, a region file has the chunks that could be read,
// and any other file is not there.
func (s Store) exportFile(ctx context.Context, f file, path string) error {
	pieces, err := s.pieces(ctx, f)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	// A well-formed region is stored as its chunks alone, so its header must be rebuilt. A malformed
	// one is also stored whole, with its own header.
	onlyChunks := len(pieces) > 0 && pieces[len(pieces)-1].isChunk()
	var written []piece
	err = s.readPieces(ctx, f.Shard, pieces, func(p piece, data []byte, err error) error {
		if err == nil {
			written = append(written, p)
			_, err = out.WriteAt(data, p.offset)
			return err
		}
		return nil
	})
	if err == nil && len(written) < len(pieces) {
		err = fmt.Errorf("%w: %d of its %d pieces are missing or have changed", ErrDamaged, len(pieces)-len(written), len(pieces))
	}
	var headerErr error
	if onlyChunks {
		_, headerErr = out.WriteAt(regionHeader(written), 0)
	}
	if err := errors.Join(headerErr, out.Truncate(f.Size), out.Sync(), out.Close(), os.Chtimes(path, f.Modified, f.Modified)); err != nil {
		return err
	}
	if err != nil && !onlyChunks {
		return errors.Join(err, os.Remove(path))
	}
	return err
}
