package hub_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/hub/filestore"
	"github.com/waygate/waygate/internal/testenv"
)

const osrsStream = "KV_osrs-state_default"

// folder is a data folder with a running hub, and the OSRS bucket.
type folder struct {
	*hub.Hub
	t      *testing.T
	dir    string
	js     jetstream.JetStream
	bucket jetstream.KeyValue
	stop   func()
}

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startIn(t *testing.T, dir string) *folder {
	t.Helper()
	running, err := hub.Start(config.Settings{"WAYGATE_DATA": dir, "WAYGATE_HUB_ADDR": "127.0.0.1:0"}, slog.New(slog.DiscardHandler))
	must(t, err)
	conn, err := running.Connect(t.Context(), bus.Identity{Service: "osrs-state", Instance: "default"})
	must(t, err)
	f, stopped := &folder{Hub: running, t: t, dir: dir}, false
	f.stop = func() {
		if !stopped {
			conn.Close()
			running.Close()
		}
		stopped = true
	}
	t.Cleanup(f.stop)
	f.js, _ = jetstream.New(conn)
	f.bucket, err = f.js.KeyValue(t.Context(), "osrs-state_default")
	must(t, err)
	return f
}

// endings are the ways in which a hub leaves its folder. Each returns the folder.
var endings = map[string]func(*folder) string{
	"stopped": func(f *folder) string {
		f.stop()
		return f.dir
	},
	"killed": func(f *folder) string {
		must(f.t, f.Checkpoint(f.t.Context()))
		copied := testenv.TempDir(f.t)
		must(f.t, os.CopyFS(copied, os.DirFS(f.dir)))
		return copied
	},
}

func value(i, size int) string {
	return fmt.Sprintf(`{"n":%d,"pad":"%s"}`, i, strings.Repeat("x", size))
}

func (f *folder) fill(keys, size int) {
	for i := range keys {
		_, err := f.bucket.PutString(f.t.Context(), fmt.Sprint("key.", i), value(i, size))
		must(f.t, err)
	}
}

// missing returns the keys of fill that the bucket does not have.
func (f *folder) missing(keys, size int) (gone []string) {
	for i := range keys {
		if entry, err := f.bucket.Get(f.t.Context(), fmt.Sprint("key.", i)); err != nil || string(entry.Value()) != value(i, size) {
			gone = append(gone, fmt.Sprint("key.", i))
		}
	}
	return gone
}

func (f *folder) reportsLoss(stream string, parts ...string) {
	f.t.Helper()
	problems := hub.StorageProblems(f.Hub)
	if len(problems) != 1 || problems[0].Kind != admin.Lost || problems[0].Store != stream {
		f.t.Fatalf("the problems are %+v", problems)
	}
	for _, part := range parts {
		if !strings.Contains(problems[0].Detail, part) {
			f.t.Errorf("want %q in: %s", part, problems[0].Detail)
		}
	}
}

func blockPath(dir, stream string, number int) string {
	return filepath.Join(dir, hub.StreamsDir, "$G", "streams", stream, "msgs", fmt.Sprint(number, ".blk"))
}

// zero overwrites 4 KiB, and leaves the file's time as it was, as a decaying disk does.
func zero(t *testing.T, path string, at int64) {
	info, err := os.Stat(path)
	must(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(make([]byte, 4<<10), at)
	must(t, errors.Join(err, file.Close(), os.Chtimes(path, info.ModTime(), info.ModTime())))
}

func TestAZeroedPageCostsOnlyItsOwnKeys(t *testing.T) {
	const keys, size = 30, 3000
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			f := startIn(t, testenv.TempDir(t))
			f.fill(keys, size)
			dir := end(f)
			zero(t, blockPath(dir, osrsStream, 1), 16<<10)

			f = startIn(t, dir)
			if gone := f.missing(keys, size); strings.Join(gone, " ") != "key.5 key.6" {
				t.Errorf("the missing keys are %v", gone)
			}
			f.reportsLoss(osrsStream, "OSRS accounts", "unreadable")
			if name == "stopped" { // only then is there an index
				f.reportsLoss(osrsStream, "key.5, key.6")
			}
			f.stop()
			startIn(t, dir).reportsLoss(osrsStream) // until it is accepted
		})
	}
}

func TestAMissingBlockIsReported(t *testing.T) {
	t.Parallel()
	const keys, size = 36, 500_000 // three blocks
	filled := startIn(t, testenv.TempDir(t))
	filled.fill(keys, size)
	for _, name := range []string{"killed", "stopped"} {
		ended := endings[name](filled)
		for block := 1; block <= 3; block++ {
			t.Run(fmt.Sprint(name, "/", block), func(t *testing.T) {
				dir := testenv.TempDir(t)
				must(t, os.CopyFS(dir, os.DirFS(ended)))
				must(t, os.Remove(blockPath(dir, osrsStream, block)))

				f := startIn(t, dir)
				f.reportsLoss(osrsStream)
				if gone := f.missing(keys, size); len(gone) == 0 || len(gone) > 16 {
					t.Errorf("the missing keys are %v", gone)
				}
				if revision, err := f.bucket.PutString(t.Context(), "next", "{}"); revision != keys+1 {
					t.Errorf("the next revision is %d, which a reader may have passed: %v", revision, err)
				}
			})
		}
	}
}

func TestWhatTheServerItselfRemovesIsNoLoss(t *testing.T) {
	const keys, size = 18, 500_000
	f := startIn(t, testenv.TempDir(t))
	f.fill(keys, size)
	must(t, f.Checkpoint(t.Context()))
	checkpoint, err := os.ReadFile(filepath.Join(f.dir, hub.CheckpointFile))
	must(t, err)
	f.fill(keys, size) // which empties the first block
	if _, err := os.Stat(blockPath(f.dir, osrsStream, 1)); err == nil {
		t.Fatal("the first block is still there")
	}
	killed := endings["killed"](f)
	must(t, os.WriteFile(filepath.Join(killed, hub.CheckpointFile), checkpoint, 0o600)) // as if just before the next one

	stream, err := f.js.Stream(t.Context(), osrsStream)
	must(t, err)
	must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("$KV.osrs-state_default.key.*")))
	for _, dir := range []string{killed, endings["stopped"](f)} {
		if problems := hub.StorageProblems(startIn(t, dir).Hub); len(problems) > 0 {
			t.Errorf("the problems are %+v", problems)
		}
	}
}

// A start does not read a large stream whose files look untouched.
func TestTheScrubRepairsDecayWhileTheHubRuns(t *testing.T) {
	t.Parallel()
	const events = 600
	f := startIn(t, testenv.TempDir(t))
	for i := range events {
		_, err := f.js.Publish(t.Context(), "wg.event.osrs.default.drop", []byte(value(i, 30_000)))
		must(t, err)
	}
	f.stop()
	zero(t, blockPath(f.dir, hubstore.EventStream, 1), 100<<10)

	f = startIn(t, f.dir)
	if problems := hub.StorageProblems(f.Hub); len(problems) > 0 {
		t.Fatalf("the start read the stream, and found %+v", problems)
	}
	f.Scrub(t.Context())
	front, err := f.Connect(t.Context(), bus.Identity{Service: "mcp-front", Instance: "default"})
	must(t, err)
	defer front.Close()
	js, _ := jetstream.New(front)
	testenv.Eventually(t, "the stream has all but one event", func() bool {
		stream, err := hubstore.OpenStream(t.Context(), js, hubstore.EventStream)
		return err == nil && stream.CachedInfo().State.Msgs == events-1
	})
	f.reportsLoss(hubstore.EventStream, "the games' events", "written between")
}

func TestAFolderWithoutItsMarkIsNotShrunk(t *testing.T) {
	settings := config.Settings{"WAYGATE_DATA": testenv.TempDir(t), "WAYGATE_HUB_ADDR": "127.0.0.1:0", "WAYGATE_STORAGE_GB": "2"}
	running, err := hub.Start(settings, slog.New(slog.DiscardHandler))
	must(t, err)
	running.Close()
	must(t, os.Remove(filepath.Join(settings.DataDir(), "waygate.json")))
	delete(settings, "WAYGATE_STORAGE_GB")
	if running, err = hub.Start(settings, slog.New(slog.DiscardHandler)); err == nil {
		running.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "WAYGATE_STORAGE_GB=2") {
		t.Errorf("got %v", err)
	}
}

func TestABlockDeletedUnderARunningHubIsReported(t *testing.T) {
	t.Parallel()
	const keys, size = 36, 500_000
	f := startIn(t, testenv.TempDir(t))
	f.fill(keys, size)
	must(t, f.Checkpoint(t.Context()))
	must(t, os.Remove(blockPath(f.dir, osrsStream, 2)))
	if found, err := hub.Inspect(t.Context(), f.dir, true); len(found.Streams) != 1 || err != nil {
		t.Errorf("doctor and backup would find %+v: %v", found, err)
	}
	f.stop()
	startIn(t, f.dir).reportsLoss(osrsStream)
}

func TestDecayThatTheServerMeetsFirstIsReported(t *testing.T) {
	t.Parallel()
	f := startIn(t, testenv.TempDir(t))
	for i := range 600 {
		_, err := f.js.Publish(t.Context(), "wg.event.osrs.default.drop", []byte(value(i, 30_000)))
		must(t, err)
	}
	f.stop()
	zero(t, blockPath(f.dir, hubstore.EventStream, 1), 0)

	f = startIn(t, f.dir)
	url, err := hub.OperatorURL(f.dir)
	must(t, err)
	operator, err := bus.Dial(url, slog.New(slog.DiscardHandler))
	must(t, err)
	defer operator.Close()
	js, _ := jetstream.New(operator)
	stream, err := js.Stream(t.Context(), hubstore.EventStream)
	must(t, err)
	if _, err := stream.GetMsg(t.Context(), 1); err == nil {
		t.Fatal("a zeroed event was read")
	}
	testenv.Eventually(t, "the loss is reported", func() bool {
		problems := hub.StorageProblems(f.Hub)
		return len(problems) > 0 && problems[0].IsLoss() && problems[0].Store == hubstore.EventStream
	})
}

// A restore or a copy gives every file a new time, so a file's time says nothing of its records' age.
func TestExpiryInACopiedFolderIsNoLoss(t *testing.T) {
	const lifetime = 90 * 24 * time.Hour
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			storeEvent := func(dir string, age time.Duration) {
				events := filestore.At(filepath.Join(dir, hub.StreamsDir), hubstore.EventStream)
				must(t, events.Clear())
				must(t, events.Append(filestore.Record{Seq: 1, Time: time.Now().Add(-age), Subject: []byte("wg.event.osrs.default.drop"), Body: []byte(value(1, 100))}))
			}
			dir := endings["stopped"](startIn(t, testenv.TempDir(t)))
			storeEvent(dir, lifetime-30*time.Minute)
			dir = end(startIn(t, dir))
			storeEvent(dir, lifetime+time.Minute) // as if the hub had been off until the event expired

			if problems := hub.StorageProblems(startIn(t, dir).Hub); len(problems) > 0 {
				t.Errorf("the problems are %+v", problems)
			}
			if block, _ := os.ReadFile(blockPath(dir, hubstore.EventStream, 1)); strings.Contains(string(block), value(1, 100)) {
				t.Error("the server has not removed the expired event")
			}
		})
	}
}

// A checkpoint can be behind, since a revocation stands even when a full disk keeps the hub from recording it.
func TestAnOutdatedCopyOfTheTokensIsNotUsed(t *testing.T) {
	tokensOf := func(f *folder) jetstream.KeyValue {
		front, err := f.Connect(t.Context(), bus.Identity{Service: "mcp-front", Instance: "default"})
		must(t, err)
		t.Cleanup(front.Close)
		js, _ := jetstream.New(front)
		bucket, err := js.KeyValue(t.Context(), hubstore.TokenBucket.Name)
		must(t, err)
		return bucket
	}
	f := startIn(t, testenv.TempDir(t))
	_, err := tokensOf(f).PutString(t.Context(), hubstore.TokensKey, `{"v":1,"tokens":[{"name":"stolen"},{"name":"kept"}]}`)
	must(t, errors.Join(err, f.Checkpoint(t.Context())))
	outdated, err := os.ReadFile(filepath.Join(f.dir, hub.CheckpointFile))
	must(t, err)
	_, err = tokensOf(f).PutString(t.Context(), hubstore.TokensKey, `{"v":1,"tokens":[{"name":"kept"}]}`)
	must(t, err)
	f.stop()
	must(t, os.WriteFile(filepath.Join(f.dir, hub.CheckpointFile), outdated, 0o600))
	must(t, os.Remove(blockPath(f.dir, hubstore.TokenBucket.Stream(), 1)))

	f = startIn(t, f.dir)
	list, err := tokensOf(f).Get(t.Context(), hubstore.TokensKey)
	must(t, err)
	if strings.Contains(string(list.Value()), "stolen") {
		t.Errorf("the revoked token is back: %s", list.Value())
	}
	f.reportsLoss(hubstore.TokenBucket.Stream())
}
