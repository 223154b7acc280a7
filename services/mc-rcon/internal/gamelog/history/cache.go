package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const (
	// digestVersion must be raised when a digest's layout changes, or when gamelog parses a line
	// differently.
	digestVersion = 2
	digestSuffix  = ".digest"
	// tailSize is how much of a log's end goes into its key.
	tailSize = 256
)

// A cache is a folder with a digest for each log file. The empty one stores nothing.
//
// A stored digest is its key, then the summary and the two lists, each after its length, and
// last a checksum. Any fault makes a digest count as missing, so errors are ignored here. For
// the same reason a write needs no lock or rename: half a file fails its checksum.
type cache string

var release = sync.OnceValue(version.String)

// cacheKey identifies everything that a file's digest depends on.
func cacheKey(file *gamelog.File, parser gamelog.Parser, state gamelog.State) []byte {
	start, _ := json.Marshal(state) // Strings and numbers always encode.
	key := sha256.Sum256(fmt.Appendf(nil, "%d %s %d %d %x %q %s",
		digestVersion, release(), file.Size(), file.ModTime().UnixNano(), file.Tail(tailSize), parser.Fingerprint(), start))
	return key[:]
}

func (c cache) pathOf(log string) string {
	return filepath.Join(string(c), filepath.Base(log)+digestSuffix)
}

// load returns a log file's digest, or nil if none is stored whole under the key.
func (c cache) load(log string, key []byte) *digest {
	if c == "" {
		return nil
	}
	data, _ := os.ReadFile(c.pathOf(log))
	end := len(data) - crc32.Size
	if end < len(key) || !bytes.HasPrefix(data, key) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	rest := data[len(key):end]
	var parts [3][]byte
	for i := range parts {
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return nil
		}
		parts[i], rest = rest[width:][:size], rest[width:][size:]
	}
	d := &digest{all: parts[1], brief: parts[2]}
	if json.Unmarshal(parts[0], &d.summary) != nil {
		return nil
	}
	return d
}

func (c cache) store(log string, key []byte, d *digest) {
	summary, err := json.Marshal(d.summary)
	if c == "" || err != nil || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	data := bytes.Clone(key)
	for _, part := range [][]byte{summary, d.all, d.brief} {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	_ = os.WriteFile(c.pathOf(log), binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

// keepOnly removes the digests of logs that are gone, so that deleting a log deletes what it said.
func (c cache) keepOnly(logs []string) {
	wanted := map[string]bool{}
	for _, log := range logs {
		wanted[c.pathOf(log)] = true
	}
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if path := filepath.Join(string(c), entry.Name()); strings.HasSuffix(path, digestSuffix) && !wanted[path] {
			_ = os.Remove(path)
		}
	}
}
