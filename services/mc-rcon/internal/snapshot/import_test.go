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
}

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 3), newStore(t)
	whole := tarGz(t, dir)
	write(t, filepath.Join(dir, "..", "creative", "level.dat"), nil)
	for path, want := range map[string]string{
		saved(t, whole[:len(whole)-6]): "cannot be unpacked",
		saved(t, []byte("a letter")):   "neither",
		saved(t, zipped(t, dir, func(name string) string { return "../../" + name })): "outside",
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
