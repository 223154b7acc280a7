package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
)

// tree is files' contents by name.
type tree map[string]string

func at(dataDir string) *process.Process {
	return &process.Process{Settings: config.Settings{"WAYGATE_DATA": dataDir}, Logger: slog.New(slog.DiscardHandler)}
}

func (files tree) write(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (files tree) check(t *testing.T, dir string) {
	t.Helper()
	found, _ := list(dir, nil)
	got := tree{}
	for _, f := range found {
		content, _ := os.ReadFile(filepath.Join(dir, f.name))
		if rest, ok := strings.CutPrefix(f.name, keptPrefix); ok {
			_, rest, _ = strings.Cut(rest, "/")
			f.name = "kept/" + rest
		}
		got[f.name] = string(content)
	}
	if diff := cmp.Diff(files, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

// archive packs the files as they are, the manifest first.
func (files tree) archive(manifest string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	add := func(name, content string) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	add(manifestName, manifest)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		add(name, files[name])
	}
	archive.Close()
	zipped.Close()
	return out.Bytes()
}

func backUp(t *testing.T, p *process.Process) []byte {
	t.Helper()
	var archive bytes.Buffer
	if _, err := Write(t.Context(), p, &archive); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func restore(t *testing.T, p *process.Process, archive []byte) Restored {
	t.Helper()
	restored, err := Restore(t.Context(), p, bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	return restored
}

func TestFilesAreReplacedAndTheOldOnesKept(t *testing.T) {
	memory := filepath.Join(tree{"notes.md": "old memory"}.write(t), "notes.md")
	from := at(tree{".env": "A=1", "mc/undo/u1.json": "undo", "cache/prices": "stale", "mc/.u2.json.1.tmp": "half"}.write(t))
	from.Settings["SERVER_MEMORY_PATH"], from.Settings["CAPABILITY_MEMORY_PATH"] = memory, memory
	if err := os.Symlink(tree{"hut.nbt": "linked"}.write(t), filepath.Join(from.Settings.DataDir(), "mc", "structures")); err != nil {
		t.Fatal(err)
	}
	archive := backUp(t, from)

	notes := tree{"server.md": "new memory", "other.md": "not Waygate's"}.write(t)
	to := at(tree{".env": "A=2", "mc/undo/u9.json": "later", "cache/prices": "fresh", "mc/.git/HEAD": "main"}.write(t))
	to.Settings["SERVER_MEMORY_PATH"] = filepath.Join(notes, "server.md")
	if restored := restore(t, to, archive); len(restored.Notes) != 3 || restored.Files != 5 {
		t.Errorf("got %+v", restored)
	}
	tree{"server.md": "old memory", "other.md": "not Waygate's"}.check(t, notes)
	tree{
		".env": "A=2", ".env.restored": "A=1", "cache/prices": "fresh", "mc/.git/HEAD": "main",
		"mc/undo/u1.json": "undo", "mc/structures/hut.nbt": "linked", "restored/capability_memory.md": "old memory",
		"kept/mc/undo/u9.json": "later", "kept/outside/SERVER_MEMORY_PATH": "new memory",
	}.check(t, to.Settings.DataDir())
}

func TestFilesThatNeverSettleAreNamed(t *testing.T) {
	for changes, want := range map[int][]string{maxCopies - 1: nil, maxCopies: {"busy"}} {
		from, to := tree{"busy": "", "gone": "soon", "still": "same"}.write(t), t.TempDir()
		listings := 0
		// The files change just before each listing after the first, which is just after they were copied.
		unsettled, err := copyUntilSettled(from, to, func(dir string) ([]file, error) {
			if listings > 0 && listings <= changes {
				must(t, os.WriteFile(filepath.Join(dir, "busy"), bytes.Repeat([]byte("x"), listings), 0o600))
				must(t, os.RemoveAll(filepath.Join(dir, "gone")))
			}
			listings++
			return listData(dir)
		})
		must(t, err)
		warning := Manifest{unsettled: unsettled}.Warning()
		if !slices.Equal(unsettled, want) || strings.Contains(warning, ": busy.") != (want != nil) {
			t.Errorf("after %d changes, got %v and the warning %q, want %v", changes, unsettled, warning, want)
		}
		tree{"busy": strings.Repeat("x", maxCopies-1), "still": "same"}.check(t, to)
	}
}

func TestAFileMayBecomeAFolderDuringACopyAndTheReverse(t *testing.T) {
	// The swap comes just after a listing, before its files are copied.
	for _, swapAfter := range []int{1, 2} {
		from, to := tree{"a": "file", "b/c": "nested", "busy": ""}.write(t), t.TempDir()
		after, listings := tree{"a/c": "nested", "b": "file"}, 0
		unsettled, err := copyUntilSettled(from, to, func(dir string) ([]file, error) {
			files, err := listData(dir)
			if listings++; listings == swapAfter {
				must(t, errors.Join(os.RemoveAll(dir), os.Rename(after.write(t), dir)))
			} else if listings == 1 {
				must(t, os.Remove(filepath.Join(dir, "busy")))
			}
			return files, err
		})
		if err != nil || len(unsettled) > 0 {
			t.Fatalf("got %v, %v", unsettled, err)
		}
		after.check(t, to)
	}
}

func TestAnArchiveWithoutAvatarsLeavesTheirKey(t *testing.T) {
	dir := tree{"rsbot/keys.json": "opens the database", "rsbot/live/postgres/PG_VERSION": "18"}.write(t)
	restore(t, at(dir), tree{"data/memory/capability.md": "old"}.archive(`{"v":1}`))
	tree{"rsbot/keys.json": "opens the database", "rsbot/live/postgres/PG_VERSION": "18", "memory/capability.md": "old"}.check(t, dir)
}

func TestPeoplesOwnFilesStayInTheMemoryFolder(t *testing.T) {
	dir := tree{"memory/capability.md": "new", "memory/README.md": "mine"}.write(t)
	restore(t, at(dir), tree{"data/memory/capability.md": "old"}.archive(`{"v":1}`))
	tree{"memory/capability.md": "old", "memory/README.md": "mine", "kept/memory/capability.md": "new"}.check(t, dir)
}

func TestAFailedRestoreChangesNothing(t *testing.T) {
	good := tree{"data/a": strings.Repeat(rand.Text(), 9), "data/b": rand.Text()}.archive(`{"v":1}`)
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6]++
	const withStream = `{"v":1,"streams":["KV_tokens"]}`
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":          {nil, "not an archive"},
		"text":           {[]byte("a shopping list"), "not an archive"},
		"cut short":      {good[:len(good)-1], "damaged"},
		"wrong checksum": {flipped, "damaged"},
		"newer":          {tree{}.archive(`{"v":2}`), "upgrade Waygate"},
		"newer data":     {tree{"data/waygate.json": `{"v":2}`}.archive(withStream), "upgrade Waygate"},
		"unknown stream": {tree{}.archive(`{"v":1,"streams":["KV_later_default"]}`), "upgrade Waygate"},
		"bad snapshot":   {tree{"streams/KV_tokens.json": `{"config":{"name":"KV_tokens"}}`, "streams/KV_tokens.snapshot": "noise"}.archive(withStream), "KV_tokens"},
		"a path outside": {tree{"data/../../a": "x"}.archive(`{"v":1}`), "unexpected entry"},
		"a blocked move": {tree{"data/a": "new", "data/folder": "a file"}.archive(`{"v":1}`), "was put back"},
	} {
		t.Run(name, func(t *testing.T) {
			before := tree{"a": "mine", "folder/b": "mine too", hub.StreamsDir + "/stream": "messages"}
			dir := before.write(t)
			if _, err := Restore(t.Context(), at(dir), bytes.NewReader(c.archive)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			before.check(t, dir)
		})
	}
}

func TestNewerDataNeverReachesTheOperatorsOwnServer(t *testing.T) {
	p := at(t.TempDir())
	p.Settings["NATS_URL"] = "nats://" + testenv.FreeAddr(t) // nothing listens, so dialling would give another error
	archive := tree{"data/waygate.json": `{"v":2}`}.archive(`{"v":1,"streams":["KV_tokens"]}`)
	if _, err := Restore(t.Context(), p, bytes.NewReader(archive)); !errors.Is(err, wire.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyANewerArchiveMayNotBeReplaced(t *testing.T) {
	dir := tree{"newer": string(tree{}.archive(`{"v":2}`)), "current": string(tree{}.archive(`{"v":1}`)), "empty": ""}.write(t)
	for _, name := range []string{"newer", "current", "empty", "missing"} {
		if err := CheckReplaceable(filepath.Join(dir, name)); (err != nil) != (name == "newer") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNoHubStartsOnHalfARestore(t *testing.T) {
	p := at(tree{datadir.RestoringFile: ""}.write(t))
	p.Settings["WAYGATE_HUB_ADDR"] = "127.0.0.1:0"
	if err := hub.Check(p.Settings); err == nil || !strings.Contains(err.Error(), "waygate restore") {
		t.Errorf("got %v", err)
	}
	restore(t, p, tree{"data/a": "whole"}.archive(`{"v":1}`))
	if err := hub.Check(p.Settings); err != nil {
		t.Error(err)
	}
}

func TestAMoveAcrossDisksLeavesOneCopy(t *testing.T) {
	dir := tree{"from": "content"}.write(t)
	if err := (move{filepath.Join(dir, "from"), filepath.Join(dir, "to")}).acrossDisks(); err != nil {
		t.Fatal(err)
	}
	tree{"to": "content"}.check(t, dir)
}

// busyServer has something happen between a snapshot and the look at the stream that follows it.
type busyServer struct {
	jetstream.JetStream
	meanwhile func()
}

func (b busyServer) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	b.meanwhile()
	return b.JetStream.Stream(ctx, name)
}

func TestWritesDuringASnapshotAreKept(t *testing.T) {
	ctx, running := t.Context(), hubtest.Start(t)
	bucket := hubstore.Bucket{Name: "osrs-state_default"}
	service, _ := jetstream.New(running.Connect(bus.Identity{Service: "osrs-state"}))
	keys, err := service.KeyValue(ctx, bucket.Name)
	must(t, err)
	large := make([]byte, 3*chunkBytes)
	rand.Read(large)
	for _, key := range []string{"same", "deleted", "changed"} {
		_, err := keys.Put(ctx, key, large)
		must(t, err)
	}
	operator, _ := jetstream.New(running.Operator())
	base := filepath.Join(t.TempDir(), bucket.Stream())
	must(t, saveStream(ctx, busyServer{operator, func() {
		_, err := keys.Update(ctx, "changed", []byte("first"), 3)
		must(t, err)
		_, err = keys.Update(ctx, "changed", []byte("second"), 4)
		must(t, errors.Join(err, keys.Delete(ctx, "deleted")))
	}}, bucket.Stream(), base))

	store, err := hub.OpenStore(t.TempDir(), running.Logger)
	must(t, err)
	defer store.Close()
	must(t, loadStream(ctx, hubstore.Storage{JS: store.JS}, base))
	keys, err = store.JS.KeyValue(ctx, bucket.Name)
	must(t, err)
	for key, want := range map[string][]byte{"same": large, "changed": []byte("second"), "deleted": nil} {
		var got []byte
		if entry, err := keys.Get(ctx, key); err == nil {
			got = entry.Value()
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%s has %d bytes, want %d", key, len(got), len(want))
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzUnpackStaysInItsFolder(f *testing.F) {
	f.Add("data/a", []byte{})
	f.Add("data/../../a", []byte{1})
	f.Fuzz(func(t *testing.T, name string, trailer []byte) {
		parent := t.TempDir()
		_, _ = unpack(t.Context(), bytes.NewReader(append(tree{name: "x"}.archive(`{"v":1}`), trailer...)), filepath.Join(parent, "work"))
		if strays, _ := list(parent, func(name string) bool { return name == "work" }); len(strays) > 0 {
			t.Errorf("wrote %v", strays)
		}
	})
}
