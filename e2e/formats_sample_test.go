package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/minio/highwayhash"
)

const samplesDir = "testdata/formats"

// sampleFacts is what a sample's user would know, and its files do not show.
type sampleFacts struct {
	Made         time.Time `json:"made"`
	HubAddr      string    `json:"hub_addr"`
	Token        string    `json:"token"`
	OwnersToken  string    `json:"owners_token"`
	RevokedToken string    `json:"revoked_token"`
	DiceLogin    string    `json:"dice_login"`
	GamePassword string    `json:"game_password"`
	// These are empty in the samples before v4.
	ExpiredToken string `json:"expired_token"`
	Snapshot     string `json:"snapshot"`
}

// sample is what one release stored.
type sample struct {
	sampleFacts
	dir string
}

func forEachSample(t *testing.T, test func(*testing.T, sample)) {
	found, _ := filepath.Glob(filepath.Join(samplesDir, "*", "facts.json"))
	if len(found) == 0 {
		t.Fatalf("%s has no sample", samplesDir)
	}
	for _, path := range found {
		dir, err := filepath.Abs(filepath.Dir(path))
		check(t, err)
		text, err := os.ReadFile(path)
		check(t, err)
		s := sample{dir: dir}
		check(t, json.Unmarshal(text, &s.sampleFacts))
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, s) })
	}
}

// copy copies one of the sample's data folders, and points its logins at the site's hub.
func (s sample) copy(site *site, name, to string) string {
	check(site.T, os.CopyFS(to, os.DirFS(filepath.Join(s.dir, name))))
	logins, _ := filepath.Glob(filepath.Join(to, "logins", "*", "*.json"))
	for _, path := range logins {
		text, err := os.ReadFile(path)
		check(site.T, err)
		check(site.T, os.WriteFile(path, []byte(s.relocate(site, string(text))), 0o600))
	}
	return to
}

func (s sample) relocate(site *site, login string) string {
	return strings.ReplaceAll(login, s.HubAddr, site.Env["WAYGATE_HUB_ADDR"])
}

var (
	worldField    = regexp.MustCompile(`"world": ?"[^"]*"`)
	checksumField = regexp.MustCompile(`,\s*"checksum": ?"[^"]*"`)
)

// adoptWorld gives the undo data to the site's world, since it applies only to the folder that it came from.
func (s *site) adoptWorld() {
	path := onlyFile(s.T, s.Env["WAYGATE_DATA"], "mc/default/undo/*.json")
	text, err := os.ReadFile(path)
	check(s.T, err)
	field := fmt.Appendf(nil, `"world":%q`, filepath.Join(s.Env["MC_DIR"], "world"))
	check(s.T, os.WriteFile(path, worldField.ReplaceAllLiteral(checksumField.ReplaceAll(text, nil), field), 0o600))
}

// redate makes the streams that forget old messages look as if they were written yesterday.
func (s sample) redate(t *testing.T, dataDir string) {
	check(t, os.RemoveAll(filepath.Join(dataDir, "hub", "checkpoint.json"))) // It records the messages' old times.
	for _, stream := range []string{"WG_EVENTS", "WG_AUDIT", "KV_mc-chat-agent*"} {
		blocks, _ := filepath.Glob(filepath.Join(dataDir, "hub", "jetstream", "*", "streams", stream, "msgs", "*.blk"))
		if len(blocks) == 0 {
			t.Fatalf("the sample has no messages in %s", stream)
		}
		for _, path := range blocks {
			redateBlock(t, path, time.Since(s.Made)-24*time.Hour)
			check(t, os.RemoveAll(filepath.Join(filepath.Dir(path), "index.db"))) // the server rebuilds it
		}
	}
}

// redateBlock rewrites a file of nats-server's. A record in it has its length (4 bytes), sequence (8), time (8),
// subject's length (2), subject, headers' length (4, if flagged), headers, body and checksum (8).
func redateBlock(t *testing.T, path string, by time.Duration) {
	const hasHeaders = 1 << 31
	block, err := os.ReadFile(path)
	check(t, err)
	stream := filepath.Base(filepath.Dir(filepath.Dir(path)))
	key := sha256.Sum256([]byte(stream + "-" + strings.TrimSuffix(filepath.Base(path), ".blk")))
	order := binary.LittleEndian
	for rest := block; len(rest) > 0; {
		length := order.Uint32(rest)
		record := rest[:length&^hasHeaders]
		rest = rest[len(record):]
		if written := order.Uint64(record[12:]); written != 0 {
			order.PutUint64(record[12:], written+uint64(by))
		}
		subjectEnd, checksum := 22+int(order.Uint16(record[20:])), len(record)-8
		content := record[subjectEnd:checksum]
		if length&hasHeaders != 0 {
			content = content[4:]
		}
		summed := bytes.Join([][]byte{record[4:20], record[22:subjectEnd], content}, nil)
		order.PutUint64(record[checksum:], highwayhash.Sum64(summed, key[:]))
	}
	check(t, os.WriteFile(path, block, 0o600))
}

var versionField = regexp.MustCompile(`("v": ?|"version": ?|waygate memory v)\d+`)

// raiseVersion makes a file look like a later release's. The function that it returns checks that it is still so.
func raiseVersion(t *testing.T, path string) (untouched func()) {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	at := versionField.FindSubmatchIndex(text)
	if at == nil {
		t.Fatalf("%s has no version", path)
	}
	newer := string(text[:at[3]]) + "999" + string(text[at[1]:])
	check(t, os.WriteFile(path, []byte(newer), 0o600))
	return func() {
		t.Helper()
		if now, err := os.ReadFile(path); string(now) != newer {
			t.Errorf("%s was changed to %q: %v", path, now, err)
		}
	}
}

func onlyFile(t testing.TB, dir, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(found) != 1 {
		t.Fatalf("%s matches %v", pattern, found)
	}
	return found[0]
}
