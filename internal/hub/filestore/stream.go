// Package filestore checks and repairs the files in which nats-server keeps a stream.
//
// The server does neither. It skips a stream whose metadata is damaged, and truncates a block at its first
// bad record, with no report to its clients. The tests check this package against files that the embedded
// server wrote.
package filestore

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
)

// Stream is the folder of one stream, which need not exist. Its methods that
// change files must not be called while a server has the store open.
type Stream struct {
	Name string
	dir  string
}

func streamsDir(storeDir string) string { return filepath.Join(storeDir, "$G", "streams") }

// At returns the stream called name in a server's "jetstream" folder.
func At(storeDir, name string) Stream { return Stream{name, filepath.Join(streamsDir(storeDir), name)} }

// Names returns the streams that have a folder.
func Names(storeDir string) ([]string, error) { return subfolders(streamsDir(storeDir)) }

func subfolders(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") { // A leading dot marks a folder that is being deleted.
			names = append(names, entry.Name())
		}
	}
	return names, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Exists reports whether the stream has a folder.
func (s Stream) Exists() bool {
	_, err := os.Stat(s.dir)
	return err == nil
}

// Block describes one file of records.
type Block struct {
	Number int   `json:"n"`
	Size   int64 `json:"size"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified"`
}

func (s Stream) blocksDir() string { return filepath.Join(s.dir, "msgs") }

func (s Stream) blockPath(number int) string {
	return filepath.Join(s.blocksDir(), fmt.Sprint(number, ".blk"))
}

// Blocks returns the stream's blocks, oldest first.
func (s Stream) Blocks() (blocks []Block, err error) {
	entries, err := os.ReadDir(s.blocksDir())
	if err != nil {
		return nil, ignoreMissing(err)
	}
	for _, entry := range entries {
		digits, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		number, err := strconv.Atoi(digits)
		if !isBlock || err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			blocks = append(blocks, Block{number, info.Size(), info.ModTime().UnixNano()})
		} else if ignoreMissing(err) != nil {
			return nil, err
		}
	}
	slices.SortFunc(blocks, func(a, b Block) int { return cmp.Compare(a.Number, b.Number) })
	return blocks, nil
}

// newHash returns the hash that the server uses for the checksums of the file that name identifies.
func newHash(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	digest, _ := highwayhash.New64(key[:]) // The key has the right length.
	return digest
}

func checksum(name string, data []byte) []byte {
	digest := newHash(name)
	digest.Write(data)
	return digest.Sum(nil)
}

// MetadataIntact reports whether the server can read the stream's configuration.
func (s Stream) MetadataIntact() bool { return metadataIntact(s.dir, s.Name) }

func metadataIntact(dir, name string) bool {
	metadata, metadataErr := os.ReadFile(filepath.Join(dir, "meta.inf"))
	sum, sumErr := os.ReadFile(filepath.Join(dir, "meta.sum"))
	return metadataErr == nil && sumErr == nil && string(sum) == hex.EncodeToString(checksum(name, metadata))
}

// RemoveMetadata removes the configuration, and keeps the records. The server
// takes them up again when a stream of this name is created.
func (s Stream) RemoveMetadata() error {
	return errors.Join(os.RemoveAll(filepath.Join(s.dir, "meta.inf")), os.RemoveAll(filepath.Join(s.dir, "meta.sum")))
}

// RemoveDamagedConsumers removes each consumer whose configuration is damaged,
// since the server would take the whole stream offline for it.
func (s Stream) RemoveDamagedConsumers() error {
	names, err := subfolders(filepath.Join(s.dir, "obs"))
	for _, name := range names {
		if dir := filepath.Join(s.dir, "obs", name); !metadataIntact(dir, s.Name+"/"+name) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

// Index is part of the summary that the server writes every two minutes, and when it stops.
type Index struct {
	LastSeq  uint64
	Subjects []string
}

// ErrBadIndex is the error of an index that fails its checksum.
var ErrBadIndex = errors.New("the index is damaged")

// ErrUnfinishedIndex is the error of an index that is empty, or ends early at the end of a page.
// The server writes the index in place, so a full disk or a kill leaves it that way.
var ErrUnfinishedIndex = errors.New("the index was not written to its end")

const pageSize = 4 << 10

func (s Stream) indexPath() string { return filepath.Join(s.blocksDir(), "index.db") }

// ReadIndex returns the stream's index, which is zero if there is none.
func (s Stream) ReadIndex() (index Index, err error) {
	data, err := os.ReadFile(s.indexPath())
	if err != nil {
		return index, ignoreMissing(err)
	}
	const magicAndVersion = 2
	end := len(data) - checksumSize
	if end < magicAndVersion || !bytes.Equal(data[end:], checksum(s.Name, data[:end])) {
		if len(data)%pageSize == 0 {
			return index, ErrUnfinishedIndex
		}
		return index, ErrBadIndex
	}
	hasLastBlocks, fields := data[1] >= 4, bytes.NewBuffer(data[magicAndVersion:end])
	next := func() uint64 {
		value, _ := binary.ReadUvarint(fields) // The checksum matched, so the content is well formed.
		return value
	}
	for range 4 { // Skip the counts of messages and bytes, the first sequence and its time.
		next()
	}
	index.LastSeq = next()
	next() // Skip the time of the last sequence.
	for subjects := next(); subjects > 0 && fields.Len() > 0; subjects-- {
		index.Subjects = append(index.Subjects, string(fields.Next(int(next()))))
		messages := next()
		next() // Skip the number of the first block that has the subject.
		if messages > 1 || hasLastBlocks {
			next()
		}
	}
	return index, nil
}

// RemoveIndex makes the server rebuild the index from the blocks.
func (s Stream) RemoveIndex() error { return os.RemoveAll(s.indexPath()) }

// RemoveUnfinishedIndex removes an index that was not written to its end, which the server would log as corrupt.
func (s Stream) RemoveUnfinishedIndex() error {
	if _, err := s.ReadIndex(); errors.Is(err, ErrUnfinishedIndex) {
		return s.RemoveIndex()
	}
	return nil
}
