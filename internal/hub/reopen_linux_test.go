package hub_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/testenv"
)

func TestStorageComesBackByItselfAfterAFullDisk(t *testing.T) {
	t.Parallel()
	if !testenv.OwnMounts(t) {
		return
	}
	disk := testenv.SmallDisk(t, 32)
	running, err := hub.Start(config.Settings{"WAYGATE_DATA": disk.Dir, "WAYGATE_HUB_ADDR": "127.0.0.1:0"}, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	conn, err := running.Connect(t.Context(), bus.Identity{Service: "osrs-state", Instance: "default"}) // as in `waygate up`
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	js, _ := jetstream.New(conn)
	bucket, err := js.KeyValue(t.Context(), bus.PrivateName("osrs-state", "default"))
	if err != nil {
		t.Fatal(err)
	}
	stored := func(key string) bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := bucket.PutString(ctx, key, strings.Repeat(key, 10_000))
		return err == nil
	}
	holds := func(key string) bool {
		entry, err := bucket.Get(t.Context(), key)
		return err == nil && string(entry.Value()) == strings.Repeat(key, 10_000)
	}

	testenv.Eventually(t, "the first value is stored", func() bool { return stored("first") })
	for _, key := range []string{"second", "third"} {
		free := disk.Fill()
		if stored("refused") {
			t.Fatal("a full disk took a value")
		}
		testenv.Eventually(t, "a full disk can be read", func() bool { return holds("first") })
		free()
		testenv.Eventually(t, "writes work again", func() bool { return stored(key) })
	}
	for _, key := range []string{"first", "second", "third"} {
		testenv.Eventually(t, key+" is still there", func() bool { return holds(key) })
	}
}
