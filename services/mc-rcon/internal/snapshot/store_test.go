package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

func write(tb testing.TB, path string, data []byte) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(tb, os.WriteFile(path, data, 0o644))
}

// putNoise stores a chunk of 5 KB. The store does not decode chunks, so any bytes do.
func putNoise(tb testing.TB, dir string, x, seed int) {
	worldtest.PutRaw(tb, filepath.Join(dir, "region"), world.ChunkPos{X: x}, 2, noise(seed, 5000))
}

// noisyWorld returns a world with a row of chunks.
func noisyWorld(tb testing.TB, chunks int) string {
	dir := worldtest.V1_21_11.New(tb)
	for x := range chunks {
		putNoise(tb, dir, x, x)
	}
	return dir
}

// content maps each file of a world, and each chunk of its sound regions, to a hash of its bytes.
func content(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	found := map[string]string{}
	for _, suffix := range rootSuffixes {
		_ = fs.WalkDir(os.DirFS(dir+suffix), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || name == "session.lock" {
				return err
			}
			data, err := os.ReadFile(filepath.Join(dir+suffix, name))
			must(tb, err)
			if name = suffix + "/" + name; !strings.HasSuffix(name, ".mca") || len(data) == 0 || strings.Contains(name, "broken") {
				found[name] = fmt.Sprintf("%x", sha256.Sum256(data))
				return nil
			}
			for slot := range region.Slots {
				if start := binary.BigEndian.Uint32(data[4*slot:]) >> 8 * region.SectorSize; start > 0 {
					record := data[start : start+4+binary.BigEndian.Uint32(data[start:])]
					found[fmt.Sprint(name, "#", slot)] = fmt.Sprintf("%x %x", data[region.SectorSize+4*slot:][:4], sha256.Sum256(record))
				}
			}
			return nil
		})
	}
	return found
}

type testStore struct {
	Store
	tb testing.TB
}

func newStore(tb testing.TB) testStore {
	return testStore{Store{Dir: filepath.Join(testenv.TempDir(tb), "store")}, tb}
}

func (s testStore) withWriter(use func(*Writer) error) error {
	writer, err := s.Writer(s.tb.Context())
	if err != nil {
		return err
	}
	defer writer.Close()
	return use(writer)
}

func (s testStore) try(ctx context.Context, dir string, info Info, progress world.Progress) (Info, error) {
	w, err := world.Open(dir)
	must(s.tb, err)
	err = s.withWriter(func(writer *Writer) (err error) {
		if err = writer.CheckSpace(ctx, w); err == nil {
			info, err = writer.Add(ctx, w, info, progress)
		}
		return err
	})
	return info, err
}

func (s testStore) add(dir string) Info {
	s.tb.Helper()
	info, err := s.try(s.tb.Context(), dir, Info{Kind: Manual}, nil)
	must(s.tb, err)
	return info
}

func (s testStore) prune(retention Retention) (pruned Pruned, err error) {
	err = s.withWriter(func(writer *Writer) (err error) {
		pruned, err = writer.Prune(s.tb.Context(), retention)
		return err
	})
	return pruned, err
}

func (s testStore) export(id string, skipDamaged bool) (string, Exported, error) {
	dir := filepath.Join(s.tb.TempDir(), "exported")
	snapshot, err := s.open(id)
	must(s.tb, err)
	exported, err := snapshot.Export(s.tb.Context(), dir, skipDamaged, nil)
	return dir, exported, err
}

// expect checks that a snapshot exports with this content.
func (s testStore) expect(id string, want map[string]string) {
	s.tb.Helper()
	dir, _, err := s.export(id, false)
	must(s.tb, err)
	if diff := cmp.Diff(want, content(s.tb, dir)); diff != "" || len(want) == 0 {
		s.tb.Errorf("snapshot %s, with %d parts: %s", id, len(want), diff)
	}
}

func (s testStore) verify() Verified {
	s.tb.Helper()
	reader, err := s.Reader(s.tb.Context())
	must(s.tb, err)
	defer reader.Close()
	verified, err := reader.Verify(s.tb.Context(), nil)
	must(s.tb, err)
	return verified
}

func TestAnExportHasEveryChunksAndFilesBytes(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 40), newStore(t)
	putNoise(t, dir, 3, 99) // This leaves free sectors behind.
	putNoise(t, dir+"_nether/DIM-1", 0, 100)
	write(t, filepath.Join(dir, "playerdata", "a.dat"), noise(1, 300))
	write(t, filepath.Join(dir, "data", "große Karte.sqlite"), append(noise(2, 3*plainLength+7), make([]byte, 2*plainLength)...))
	write(t, filepath.Join(dir, "poi", "r.0.0.mca"), nil)
	write(t, filepath.Join(dir, "broken", "r.0.0.mca"), noise(3, 3*region.SectorSize))
	write(t, filepath.Join(dir, "broken", "r.0.1.mca"), append(make([]byte, region.HeaderSize), noise(4, 900)...))
	write(t, filepath.Join(dir, "broken", "r.0.2.mca"), noise(5, 100))
	write(t, filepath.Join(dir, "session.lock"), []byte("☃"))
	want := content(t, dir)
	must(t, os.Symlink(dir, filepath.Join(dir, "loop")))

	info := store.add(dir)
	store.expect(info.ID, want)
	if info.Version != "1.21.11" || info.Dimensions[world.Nether] != "world_nether/DIM-1" {
		t.Errorf("got %+v", info)
	}
	snapshot, _ := store.open(info.ID)
	if _, err := snapshot.Export(t.Context(), dir, false, nil); proto.CodeOf(err) != proto.Conflict {
		t.Errorf("an export over the world gave %v", err)
	}
}

func TestRealWorldsComeBackWholeAndReadAlike(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"derived-compression", "java-1.17.1"} {
		dir, store := testenv.Shared(t, "minecraft/worlds/"+name), newStore(t)
		info := store.add(dir)
		store.expect(info.ID, content(t, dir))

		snapshot, _ := store.open(info.ID)
		chunks, read := snapshot.Chunks(t.Context(), world.Overworld, world.TerrainFolder), 0
		w, _ := world.Open(dir)
		dimension, _ := w.Dimension("")
		_, err := dimension.Chunks(t.Context(), world.Scan{Area: world.Around(-16, 32, 64)}, func(want *world.Chunk) error {
			if got, damaged, err := chunks.Chunk(want.Pos); got == nil || got.Status() != want.Status() {
				t.Errorf("%s, chunk %v: %v, %v", name, want.Pos, damaged, err)
			}
			read++
			return nil
		})
		if err != nil || read == 0 {
			t.Errorf("%s: read %d chunks: %v", name, read, err)
		}
	}
}

func TestOnlyChangedChunksAreStoredAndNoTimeIsTrusted(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 40), newStore(t)
	store.settle = 20 * time.Millisecond
	time.Sleep(store.settle) // The system's clock dates the files.
	before, first := content(t, dir), store.add(dir)
	if again := store.add(dir); again.AddedBytes != 0 || again.ID == first.ID {
		t.Errorf("an unchanged world gave %+v", again)
	}

	// One byte changes, but not the chunk's timestamp, nor the file's size or time.
	path := filepath.Join(dir, "region", "r.0.0.mca")
	stat, _ := os.Stat(path)
	data, _ := os.ReadFile(path)
	data[region.HeaderSize+100]++
	write(t, path, data)
	must(t, os.Chtimes(path, stat.ModTime(), stat.ModTime()))
	second := store.add(dir)
	if second.AddedBytes != 5005 {
		t.Errorf("one changed chunk added %d bytes", second.AddedBytes)
	}
	store.expect(first.ID, before)
	store.expect(second.ID, content(t, dir))
}

// writingContext changes the world when it is asked for its error, as the store does after each piece.
type writingContext struct {
	context.Context
	write func()
}

func (c writingContext) Err() error { c.write(); return nil }

func TestAFileThatChangesDuringTheCopyIsReadAgain(t *testing.T) {
	t.Parallel()
	for _, writes := range []int{10, 1000} {
		dir, store := noisyWorld(t, 8), newStore(t)
		must(t, os.Remove(filepath.Join(dir, "level.dat")))
		left := writes
		info, err := store.try(writingContext{t.Context(), func() {
			if left--; left >= 0 {
				putNoise(t, dir, 0, 1000+left)
			}
		}}, dir, Info{}, nil)
		must(t, err)
		if settles := writes == 10; settles {
			store.expect(info.ID, content(t, dir))
		} else if !strings.Contains(info.Note, "kept changing") {
			t.Errorf("got the note %q", info.Note)
		}
	}
}

func TestASnapshotNeedsDiskSpace(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 40), newStore(t)
	free := uint64(minReserve + 100_000)
	store.FreeBytes = func(string) (uint64, error) { return free, nil }
	if _, err := store.try(t.Context(), dir, Info{}, func(int, int, string) { t.Error("it began to copy") }); err == nil || !strings.Contains(err.Error(), "not enough disk space") {
		t.Errorf("got %v", err)
	}
	free = 1 << 30
	_, err := store.try(t.Context(), dir, Info{}, func(done, total int, _ string) {
		if done == total {
			free = 1000
		}
	})
	if infos, _ := store.List(); err == nil || len(infos) > 0 || store.DiskBytes() > 100 {
		t.Errorf("a disk that filled up gave %v and %v, and left %d bytes", err, infos, store.DiskBytes())
	}
}

func TestDamageIsFoundAndNotInherited(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func([]byte) []byte{
		"a flipped bit": func(db []byte) []byte { db[bytes.Index(db, noise(7, 32))] ^= 1; return db },
		"a cut":         func(db []byte) []byte { return db[:len(db)/2] },
		"overwritten":   func(db []byte) []byte { return append(db[:2*pageSize], noise(1, len(db)-2*pageSize)...) },
		"emptied":       func([]byte) []byte { return nil },
	} {
		dir, store := noisyWorld(t, 20), newStore(t)
		first := store.add(dir)
		path := store.path(store.currentShard(shardNumber("world/region/r.0.0.mca")))
		db, _ := os.ReadFile(path)
		write(t, path, harm(db))

		if exported, _, err := store.export(first.ID, false); !errors.Is(err, ErrDamaged) || len(content(t, exported)) > 0 {
			t.Errorf("%s: the export gave %v", name, err)
		}
		rest, exported, err := store.export(first.ID, true)
		if err != nil || len(exported.Skipped) != 1 || name == "a flipped bit" && len(content(t, rest)) != len(content(t, dir))-1 {
			t.Errorf("%s: skipping gave %+v, %v", name, exported, err)
		}
		if got := store.verify().Damaged[first.ID]; len(got) != 1 || got[0] != "world/region/r.0.0.mca" {
			t.Errorf("%s: verify found %v", name, got)
		}
		second := store.add(dir)
		_, err = store.prune(Retention{})
		must(t, err)
		store.expect(second.ID, content(t, dir))
	}
}

func TestADamagedManifestStopsPruningUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 2), newStore(t)
	first, second := store.add(dir), store.add(dir)
	write(t, store.manifestPath(first.ID), []byte("rubbish"))
	if _, err := store.prune(Retention{}); !errors.Is(err, ErrDamaged) || len(store.verify().Damaged) != 1 {
		t.Errorf("got %v", err)
	}
	must(t, store.withWriter(func(w *Writer) error { return w.Delete(t.Context(), first.ID) }))
	_, err := store.prune(Retention{})
	must(t, err)
	store.expect(second.ID, content(t, dir))
}

func TestANewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 1), newStore(t)
	write(t, store.path(datadir.SnapshotsMarker), []byte(`{"v":2}`))
	_, addErr := store.try(t.Context(), dir, Info{}, nil)
	_, listErr := store.List()
	if entries, _ := os.ReadDir(store.Dir); proto.CodeOf(addErr) != proto.Conflict || proto.CodeOf(listErr) != proto.Conflict || len(entries) != 1 {
		t.Errorf("got %v and %v, and the files %v", addErr, listErr, entries)
	}
}

func TestAStoreInsideTheWorldIsNotCopied(t *testing.T) {
	t.Parallel()
	dir := noisyWorld(t, 1)
	want, store := content(t, dir), testStore{Store{Dir: filepath.Join(dir, "backups")}, t}
	store.expect(store.add(dir).ID, want)
}

func TestAFileThatIsAbsentWhileTheGameReplacesItIsNotLeftOut(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 1), newStore(t)
	player := filepath.Join(dir, "playerdata", "a.dat")
	write(t, player+"_old", noise(1, 50))
	info, err := store.try(t.Context(), dir, Info{}, func(done, _ int, _ string) {
		if done == 1 {
			write(t, player, noise(2, 50))
		}
	})
	must(t, err)
	store.expect(info.ID, content(t, dir))
}

func TestALinkThatLeadsNowhereIsNamed(t *testing.T) {
	t.Parallel()
	dir := noisyWorld(t, 1)
	must(t, os.Symlink(filepath.Join(t.TempDir(), "unmounted"), filepath.Join(dir, "DIM-1")))
	if note := newStore(t).add(dir).Note; !strings.Contains(note, "world/DIM-1") {
		t.Errorf("got the note %q", note)
	}
}

func TestAChunkThatWasCutOffIsDamagedAndNotMissing(t *testing.T) {
	t.Parallel()
	dir, store := noisyWorld(t, 2), newStore(t)
	must(t, os.Truncate(filepath.Join(dir, "region", "r.0.0.mca"), region.HeaderSize+2*region.SectorSize+100))
	snapshot, err := store.open(store.add(dir).ID)
	must(t, err)
	chunks := snapshot.Chunks(t.Context(), world.Overworld, world.TerrainFolder)
	for _, x := range []int{1, 2, 33, 1} {
		if _, damaged, err := chunks.Chunk(world.ChunkPos{X: x}); err != nil || (damaged != nil) != (x == 1) {
			t.Errorf("chunk %d: got %+v, %v", x, damaged, err)
		}
	}
}
