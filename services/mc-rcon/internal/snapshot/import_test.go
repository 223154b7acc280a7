package snapshot

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func tarGz(t *testing.T, dir string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	must(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	return worldtest.Gzip(out.Bytes())
}

// zipped packs a folder, and lets rename change each entry's name.
func zipped(t *testing.T, dir string, rename func(string) string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, _ := os.ReadFile(filepath.Join(dir, name))
		file, _ := archive.CreateHeader(&zip.FileHeader{Name: rename(name)})
		_, err = file.Write(data)
		return err
	}))
	must(t, archive.Close())
	return out.Bytes()
}

// tarOf returns a .tar.gz with an empty level.dat and one more header, without its content.
func tarOf(t *testing.T, header tar.Header) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	must(t, errors.Join(archive.WriteHeader(&tar.Header{Name: "world/level.dat"}), archive.WriteHeader(&header)))
	return worldtest.Gzip(out.Bytes())
}

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "backup")
	write(t, path, data)
	return path
}

func TestABackupIsImportedFromEachForm(t *testing.T) {
	t.Parallel()
	played := time.Date(2025, 3, 3, 20, 0, 0, 0, time.UTC)
	dir, store := noisyWorld(t, 3), newStore(t)
	level := worldtest.Gzip(worldtest.Tags{"Data": worldtest.Tags{"LastPlayed": nbt.Long(played.UnixMilli())}}.Compound().Encode())
	write(t, filepath.Join(dir, "level.dat"), level)
	alone, bare := content(t, dir), saved(t, tarGz(t, dir))
	write(t, dir+"_nether/level.dat", level)
	server := filepath.Dir(dir)
	write(t, filepath.Join(server, "server.properties"), nil)

	for name, path := range map[string]string{
		"a world folder":  dir,
		"a server folder": server,
		"a tar.gz":        saved(t, tarGz(t, server)),
		"a zip":           saved(t, zipped(t, server, func(name string) string { return "backups/monday/" + name })),
		"a Windows zip":   saved(t, zipped(t, server, func(name string) string { return strings.ReplaceAll(name, "/", `\`) })),
	} {
		info, err := store.Import(t.Context(), Backup{Path: path}, nil)
		if err != nil || !info.Time.Equal(played) || info.Kind != Imported {
			t.Fatalf("%s: got %+v, %v", name, info, err)
		}
		store.expect(info.ID, content(t, dir))
	}
	info, err := store.Import(t.Context(), Backup{Path: bare}, nil)
	if err != nil || info.AddedBytes != 0 {
		t.Fatalf("a world at the top of an archive gave %+v, %v", info, err)
	}
	store.expect(info.ID, alone)

	write(t, filepath.Join(server, "creative", "level.dat"), level)
	if info, err := store.Import(t.Context(), Backup{Path: server, World: "creative"}, nil); err != nil || info.Files != 1 {
		t.Errorf("choosing a world gave %+v, %v", info, err)
	}

	regionsAlone := noisyWorld(t, 1)
	must(t, os.Remove(filepath.Join(regionsAlone, "level.dat")))
	info, err = store.Import(t.Context(), Backup{Path: filepath.Dir(regionsAlone)}, nil)
	must(t, err)
	store.expect(info.ID, content(t, regionsAlone))
}

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 3), newStore(t)
	whole := tarGz(t, dir)
	write(t, filepath.Join(dir, "..", "creative", "level.dat"), nil)
	for path, want := range map[string]string{
		saved(t, whole[:len(whole)-6]): "cannot be unpacked",
		saved(t, []byte("a letter")):   "neither",
		saved(t, zipped(t, dir, func(name string) string { return "../../" + name })):                         "outside",
		saved(t, tarOf(t, tar.Header{Name: "world/zeros", Size: 2e9})):                                        "times its own size",
		saved(t, tarOf(t, tar.Header{Name: "world/x", Typeflag: tar.TypeLink, Linkname: "../../write.lock"})): "outside",
		t.TempDir():       "no Minecraft world",
		filepath.Dir(dir): "creative, world",
		dir + "-missing":  "cannot be read",
	} {
		_, err := store.Import(t.Context(), Backup{Path: path}, nil)
		if entries, _ := os.ReadDir(store.Dir); err == nil || !strings.Contains(err.Error(), want) || len(entries) > 2 {
			t.Errorf("got %v, want %q; the store has %v", err, want, entries)
		}
	}
}

func TestLinksInABackupAreFollowedInAFolderAndNamedInAnArchive(t *testing.T) {
	t.Parallel()
	dir, store, server := noisyWorld(t, 1), newStore(t), t.TempDir()
	must(t, os.Symlink(dir, filepath.Join(server, "survival")))
	info, err := store.Import(t.Context(), Backup{Path: server}, nil)
	must(t, err)
	store.expect(info.ID, content(t, dir))

	for link, note := range map[string]string{"world/region": "world/region", "world_nether": "world_nether", "worldedit": ""} {
		archive := saved(t, tarOf(t, tar.Header{Name: link, Typeflag: tar.TypeSymlink, Linkname: filepath.Join(dir, "region")}))
		info, err := store.Import(t.Context(), Backup{Path: archive}, nil)
		if err != nil || info.Files != 1 || !strings.Contains(info.Note, note) || note == "" && info.Note != "" {
			t.Errorf("%s: got %+v, %v", link, info, err)
		}
	}
}

func TestAnImportNeverPushesOtherSnapshotsOut(t *testing.T) {
	t.Parallel()
	dir, backup, store := noisyWorld(t, 3), noisyWorld(t, 1), newStore(t)
	first := store.add(dir)
	write(t, filepath.Join(backup, "large.bin"), noise(1, 1e6))
	store.MaxBytes = store.DiskBytes() + 500_000
	_, err := store.Import(t.Context(), Backup{Path: backup}, nil)
	if infos, _ := store.List(); err == nil || !strings.Contains(err.Error(), "MC_SNAPSHOT_MAX_GB") || len(infos) != 1 || store.DiskBytes() > store.MaxBytes {
		t.Errorf("got %v, and %v in %d bytes", err, infos, store.DiskBytes())
	}
	store.expect(first.ID, content(t, dir))
}
