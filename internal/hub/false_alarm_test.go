package hub_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/testenv"
)

// front returns a client with the front's permissions, which owns the sessions.
func (f *folder) front() jetstream.JetStream {
	conn, err := f.Connect(f.t.Context(), bus.Identity{Service: "mcp-front", Instance: "default"})
	must(f.t, err)
	f.t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn)
	return js
}

// killedAfter returns the folder as a kill leaves it after change, and before the next checkpoint.
func (f *folder) killedAfter(change func()) string {
	must(f.t, f.Checkpoint(f.t.Context()))
	checkpoint, err := os.ReadFile(filepath.Join(f.dir, hub.CheckpointFile))
	must(f.t, err)
	change()
	killed := testenv.TempDir(f.t)
	must(f.t, os.CopyFS(filepath.Join(killed, hub.StreamsDir), os.DirFS(filepath.Join(f.dir, hub.StreamsDir))))
	must(f.t, os.WriteFile(filepath.Join(killed, hub.CheckpointFile), checkpoint, 0o600))
	key, err := os.ReadFile(filepath.Join(f.dir, "hub", "key.json"))
	must(f.t, err)
	must(f.t, os.WriteFile(filepath.Join(killed, "hub", "key.json"), key, 0o600))
	return killed
}

func reportsNothing(t *testing.T, dir string) {
	t.Helper()
	if found, err := hub.Inspect(t.Context(), dir, false); err != nil || len(found.All()) > 0 {
		t.Errorf("doctor finds %+v: %v", found.All(), err)
	}
	if problems := hub.StorageProblems(startIn(t, dir).Hub); len(problems) > 0 {
		t.Errorf("the start reports %+v", problems)
	}
}

func TestAKillAfterAPurgeOfTheNewestBlockIsNoLoss(t *testing.T) {
	for name, subject := range map[string]string{osrsStream: "$KV.osrs-state_default.key", hubstore.SessionBucket.Stream(): "$KV.sessions.key"} {
		t.Run(name, func(t *testing.T) {
			f := startIn(t, testenv.TempDir(t))
			js := f.js
			if name != osrsStream {
				js = f.front()
			}
			_, err := js.Publish(t.Context(), subject, []byte("{}"))
			must(t, err)
			stream, err := js.Stream(t.Context(), name)
			must(t, err)
			reportsNothing(t, f.killedAfter(func() { must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject(subject))) }))
		})
	}
}

// The server leaves no trace of an older block that it purges, so only a checkpoint can explain it.
func TestAPurgeIsRecordedWithoutWaitingForTheNextCheckpoint(t *testing.T) {
	t.Parallel()
	f := startIn(t, testenv.TempDir(t))
	f.StopTimedCheckpoints()
	f.fill(18, 500_000)
	_, err := f.bucket.PutString(t.Context(), "kept", "{}")
	must(t, err)
	must(t, f.Checkpoint(t.Context()))
	path := filepath.Join(f.dir, hub.CheckpointFile)
	before, err := os.ReadFile(path)
	must(t, err)
	stream, err := f.js.Stream(t.Context(), osrsStream)
	must(t, err)
	must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("$KV.osrs-state_default.key.*")))
	testenv.Eventually(t, "the purge is recorded", func() bool {
		after, err := os.ReadFile(path)
		return err == nil && !bytes.Equal(before, after)
	})
	reportsNothing(t, f.killedAfter(func() {}))
}

func TestACompactedSessionsBlockIsNoLossAndACutOneIs(t *testing.T) {
	t.Parallel()
	t.Run("sessions", func(t *testing.T) { testCompactedAndCutBlocks(t, hubstore.SessionBucket, "sign in again") })
	t.Run("front", func(t *testing.T) { testCompactedAndCutBlocks(t, hubstore.FrontBucket, "ask again for approval") })
}

func testCompactedAndCutBlocks(t *testing.T, bucket hubstore.Bucket, consequence string) {
	name := bucket.Stream()
	f := startIn(t, testenv.TempDir(t))
	sessions, err := f.front().KeyValue(t.Context(), bucket.Name)
	must(t, err)
	put := func(key string, size int) {
		_, err := sessions.PutString(t.Context(), key, value(0, size))
		must(t, err)
	}
	size := func() int {
		info, err := os.Stat(blockPath(f.dir, name, 1))
		must(t, err)
		return int(info.Size())
	}
	put("browser", 10)
	signedIn := size()
	must(t, sessions.Delete(t.Context(), "browser"))
	signedOut := size()
	first, err := os.ReadFile(blockPath(f.dir, name, 1))
	must(t, err)
	var checkpoint []byte // from before the server compacts the first block
	for exists := false; !exists; {
		must(t, f.Checkpoint(t.Context()))
		checkpoint, err = os.ReadFile(filepath.Join(f.dir, hub.CheckpointFile))
		must(t, err)
		put("busy", 200_000)
		_, err := os.Stat(blockPath(f.dir, name, 2))
		exists = err == nil
	}
	// Compaction leaves the first block with only its live record, which is the sign-out.
	withFirstBlock := func(content []byte) string {
		dir := f.killedAfter(func() {})
		must(t, os.WriteFile(filepath.Join(dir, hub.CheckpointFile), checkpoint, 0o600))
		must(t, os.WriteFile(blockPath(dir, name, 1), content, 0o600))
		return dir
	}
	reportsNothing(t, withFirstBlock(first[signedIn:signedOut]))
	startIn(t, withFirstBlock(first[:signedIn])).reportsLoss(name, consequence)
	startIn(t, withFirstBlock(nil)).reportsLoss(name, consequence)
}

func TestAnIndexThatAFullDiskCutShortIsNoDamage(t *testing.T) {
	for _, size := range []int64{0, 4 << 10} {
		f := startIn(t, testenv.TempDir(t))
		f.fill(150, 1)
		f.stop()
		index := filepath.Join(filepath.Dir(blockPath(f.dir, osrsStream, 1)), "index.db")
		must(t, os.Truncate(index, size))
		reportsNothing(t, f.dir)
	}
}

func TestAStartAfterAKillLogsNoWarning(t *testing.T) {
	f := startIn(t, testenv.TempDir(t))
	f.fill(1, 1)
	f.stop() // which writes the index
	f = startIn(t, f.dir)
	f.fill(2, 1)
	var log bytes.Buffer
	settings := config.Settings{"WAYGATE_DATA": endings["killed"](f), "WAYGATE_HUB_ADDR": "127.0.0.1:0"}
	running, err := hub.Start(settings, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	must(t, err)
	running.Close()
	if text := log.String(); strings.Contains(text, "level=WARN") || !strings.Contains(text, "prior state file") {
		t.Errorf("the log is:\n%s", text)
	}
}
