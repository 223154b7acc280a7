package hub_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/testenv"
)

func TestEachDamagedRecordOfTheTokensIsRepairedOrFailsClosed(t *testing.T) {
	const (
		both     = `{"v":2,"tokens":[{"name":"kept","sha256":"aa"},{"name":"stolen","sha256":"bb"}]}`
		onlyKept = `{"v":2,"tokens":[{"name":"kept","sha256":"aa"}],"last":true}`
		record   = `{"v":1,"name":"kept","role":"read"}`
	)
	for name, c := range map[string]struct {
		damaged      string
		noCheckpoint bool
		want         string
	}{
		"a token's record":              {record, false, onlyKept + record},
		"the list":                      {onlyKept, false, onlyKept + record},
		"a token's record, and no copy": {record, true, onlyKept},
		"the list, and no copy":         {onlyKept, true, `{"v":1,"tokens":[]}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startIn(t, testenv.TempDir(t))
			open := func() jetstream.KeyValue {
				bucket, err := f.front().KeyValue(t.Context(), hubstore.TokenBucket.Name)
				must(t, err)
				return bucket
			}
			// The last record is that of a front which stopped before it had listed a new token.
			bucket := open()
			for _, write := range [][2]string{{"token.aa", record}, {"token.bb", `{"v":1}`}, {"all", both}, {"all", onlyKept}, {"token.cc", `{"v":1}`}} {
				_, err := bucket.PutString(t.Context(), write[0], write[1])
				must(t, err)
			}
			f.stop()
			path := blockPath(f.dir, hubstore.TokenBucket.Stream(), 1)
			block, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, bytes.Replace(block, []byte(c.damaged), []byte(strings.ToUpper(c.damaged)), 1), 0o600))
			if c.noCheckpoint {
				must(t, os.Remove(filepath.Join(f.dir, hub.CheckpointFile)))
			}

			f = startIn(t, f.dir)
			bucket, got := open(), ""
			for _, key := range []string{"all", "token.aa", "token.bb"} {
				if entry, err := bucket.Get(t.Context(), key); err == nil {
					got += string(entry.Value())
				}
			}
			if got != c.want {
				t.Errorf("the bucket has %s", got)
			}
			if c.noCheckpoint {
				f.reportsLoss(hubstore.TokenBucket.Stream())
			}
		})
	}
}
