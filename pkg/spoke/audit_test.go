package spoke_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

func startWithAuditStream(t *testing.T, audit jetstream.StreamConfig) (*testgame.Game, *nats.Conn) {
	return startWithStreams(t, jetstream.StreamConfig{}, audit)
}

// startWithStreams uses a plain server, since Waygate's own hub lets nobody break them.
func startWithStreams(t *testing.T, catalog, audit jetstream.StreamConfig) (*testgame.Game, *nats.Conn) {
	plain, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	plain.Start()
	t.Cleanup(plain.Shutdown)
	conn, err := nats.Connect("", nats.InProcessServer(plain), nats.Timeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn)
	catalog.Name, catalog.Subjects = hubstore.CatalogStream, []string{wire.Catalog.All()}
	audit.Name, audit.Subjects = hubstore.AuditStream, []string{wire.Audits.All()}
	for _, stream := range []jetstream.StreamConfig{catalog, audit} {
		if _, err := js.CreateStream(context.Background(), stream); err != nil {
			t.Fatal(err)
		}
	}
	game := testgame.New(spoke.Config{Game: "test", Conn: conn})
	serving := watchTask(game)
	hubtest.Go(t, game.Run)
	testenv.Receive(t, "the spoke", serving)
	return game, conn
}

func TestWithoutTheAuditLogWritesAreRefusedAndReadsGoOn(t *testing.T) {
	game, conn := startWithAuditStream(t, jetstream.StreamConfig{MaxBytes: 1, Discard: jetstream.DiscardNew})
	wantError(t, testenv.Receive(t, "the write", send(t, conn, "poke", wire.CallHeader{})), proto.Unavailable, "nothing was done", "audit log", "disk may be full", "`waygate doctor`")
	if err := testenv.Receive(t, "the read", send(t, conn, "echo", wire.CallHeader{})); err != nil || game.Pokes.Load() != 0 {
		t.Errorf("the read gave %v, and %d writes ran", err, game.Pokes.Load())
	}
}

// On a full disk the hub does not answer at all.
func TestWritesThatWaitForASilentAuditLogDoNotStarveReads(t *testing.T) {
	t.Parallel()
	game, conn := startWithAuditStream(t, jetstream.StreamConfig{NoAck: true})
	var writes []<-chan error
	for i := range 200 { // if each waited the full time, these would take a minute
		id := fmt.Sprint("write-", i)
		writes = append(writes, send(t, conn, "poke", wire.CallHeader{ID: id}))
		// The spoke would otherwise wait for the last writes as it stops.
		t.Cleanup(func() { _ = conn.Publish(wire.Cancels.Subject("test", "default", id), nil) })
	}
	wantError(t, testenv.Receive(t, "the first write", writes[0]), proto.Unavailable, "audit log")
	if err := testenv.Receive(t, "the read", send(t, conn, "echo", wire.CallHeader{Timeout: 20 * time.Second})); err != nil || game.Pokes.Load() != 0 {
		t.Errorf("the read gave %v, and %d writes ran", err, game.Pokes.Load())
	}
}

func TestRefusalsCannotPushWritesOutOfTheAuditLog(t *testing.T) {
	t.Parallel()
	const calls = 100
	g := start(t, spoke.Config{})
	for range calls {
		_, err := g.As(spoke.Read).Call(t.Context(), "echo", `{"need":"write","text":"`+strings.Repeat("x", 4<<10)+`"}`)
		wantError(t, err, proto.Forbidden)
	}
	var listed int
	testenv.Eventually(t, "every refusal to be listed or counted", func() bool {
		time.Sleep(250 * time.Millisecond) // The count waits for a heartbeat, and each look reads the whole log.
		var counted int
		listed = 0
		for _, record := range g.Audit() {
			if counted += record.Count; record.Count == 0 {
				listed++
			}
		}
		return listed+counted == calls
	})
	if listed == 0 || listed == calls {
		t.Errorf("%d of %d refusals are listed in full", listed, calls)
	}
}

func TestASpokeThatWaitsForTheDiskStillAnswersAProbe(t *testing.T) {
	t.Parallel()
	_, conn := startWithStreams(t, jetstream.StreamConfig{NoAck: true}, jetstream.StreamConfig{})
	testenv.Eventually(t, "a probe is answered in time", func() bool {
		_ = conn.Publish(wire.RollCall, nil) // makes it store its manifest again
		_, err := conn.Request(wire.Probes.Of(address), nil, time.Second)
		return err == nil
	})
}

func TestAFloodOfWritesCannotFillTheAuditLog(t *testing.T) {
	t.Parallel()
	quotes := strings.Repeat(`\"`, 4000)
	for name, c := range map[string]struct {
		tool, arguments string
		limit           int
	}{
		"that fail":           {"fail", `{"text":"` + quotes + `"}`, 1 << 20},
		"that are invalid":    {"poke", `{"txet":"` + quotes + `"}`, 256 << 10},
		"that succeed":        {"poke", `{"text":"` + quotes + `"}`, 2 << 20},
		"that the role stops": {"purge", `{"text":"` + quotes + `"}`, 256 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			hub := hubtest.Start(t)
			game, _ := newGame(hub, spoke.Config{AuditBytesPerDay: 2 << 20})
			var failed atomic.Int64
			spoke.Handle(game.Spoke, testgame.Contract("fail", spoke.Write, false), func(context.Context, *spoke.Call, struct{}) (any, error) {
				failed.Add(1)
				return nil, spoke.Errorf(spoke.NotFound, "nobody is there")
			})
			stop := hubtest.Go(t, game.Run)
			other := hub.Client(address)
			flooder := other.As(spoke.Write)
			flooder.Caller = "flooder"

			const workers, each = 8, 30
			var flood sync.WaitGroup
			for range workers {
				flood.Go(func() {
					for range each {
						_, _ = flooder.Call(t.Context(), c.tool, c.arguments)
					}
				})
			}
			flood.Wait()
			other.MustCall("poke", `{"text":"`+quotes+`"}`, nil)
			if name != "that succeed" {
				flooder.MustCall("poke", `{"text":"an ordinary write"}`, nil)
			}
			stop()

			var size, started, ended int
			for _, record := range other.Audit() {
				if record.Outcome == wire.OutcomeStarted {
					started++
				} else {
					ended += max(record.Count, 1)
				}
				if record.Caller == "flooder" && record.Count == 0 && record.Outcome != string(proto.Busy) {
					size += len(record.Encode())
				}
			}
			if ran := game.Pokes.Load() + failed.Load(); size > c.limit+1<<10 || int64(started) != ran || ended <= workers*each {
				t.Errorf("the flood stored %d bytes; %d calls ran, %d were recorded first, and %d outcomes are listed or counted", size, ran, started, ended)
			}
		})
	}
}
