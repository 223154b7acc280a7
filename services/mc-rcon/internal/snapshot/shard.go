package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

// shardCount is how many databases share the content. With several, each is small enough to be
// compacted on a nearly full disk, and damage to one spares the others.
const shardCount = 64

const (
	// commitBytes is how much a transaction changes before it is committed, which bounds memory.
	commitBytes = 8 << 20
	// pageSize is the size of a database's pages, whatever the system's is.
	pageSize = 4096
	// damagedSuffix names an empty file that marks a shard as damaged.
	damagedSuffix = ".damaged"
	// openTimeout is how long one attempt waits for another process to close a shard.
	openTimeout = 200 * time.Millisecond
)

var (
	// blobsBucket maps a sequence number to a piece or a table. Its keys only ascend, because an
	// insert between two keys would make bbolt copy their large values too.
	blobsBucket = []byte("blobs")
	// versionsBucket maps a file's path, a zero byte and a table's key to the table's digest.
	versionsBucket = []byte("versions")
)

// A digest is the first half of a SHA-256 hash.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:len(digest{})])
}

// MarshalText implements encoding.TextMarshaler.
func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest has the wrong length")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// A ref says where in a shard a blob is, and what it must hash to.
type ref struct {
	Key    uint64 `json:"key"`
	Digest digest `json:"digest"`
}

func blobKey(key uint64) []byte { return binary.BigEndian.AppendUint64(nil, key) }

func versionKey(path string, table ref) []byte {
	return append([]byte(path+"\x00"), blobKey(table.Key)...)
}

func shardNumber(path string) int { return int(crc32.ChecksumIEEE([]byte(path)) % shardCount) }

// currentShard returns the name of the database that takes a shard's new content. A damaged one
// is left to the snapshots that use it, and the next starts empty, so that no later snapshot
// inherits the damage.
func (s Store) currentShard(number int) string {
	for generation := 0; ; generation++ {
		if name := fmt.Sprintf("data-%02d-%d.db", number, generation); !s.isDamaged(name) {
			return name
		}
	}
}

func (s Store) isDamaged(name string) bool {
	_, err := os.Stat(s.path(name + damagedSuffix))
	return err == nil
}

func (s Store) markDamaged(name string) error {
	return os.WriteFile(s.path(name+damagedSuffix), nil, 0o600)
}

// shard is an open database with a transaction. What its methods return from the database is
// valid only until the transaction ends.
type shard struct {
	db *bbolt.DB
	tx *bbolt.Tx
	// dirty is about how many bytes the transaction has changed.
	dirty int
}

// view calls use on a shard that other readers may have open too. A missing one is ErrDamaged.
func (s Store) view(ctx context.Context, name string, use func(*shard) error) error {
	return s.withShard(ctx, name, bbolt.Options{ReadOnly: true}, use)
}

// viewWithFreelist is view, after which the database's statistics count its free pages.
func (s Store) viewWithFreelist(ctx context.Context, name string, use func(*shard) error) error {
	return s.withShard(ctx, name, bbolt.Options{ReadOnly: true, PreLoadFreelist: true}, use)
}

// update calls use on a shard that nobody else has open, and commits unless it fails.
func (s Store) update(ctx context.Context, name string, use func(*shard) error) error {
	// Read the free list under a shared lock first. If bbolt panics on a damaged one, it keeps its
	// lock, and a leaked shared lock blocks no reader.
	if s.hasShard(name) {
		if err := s.viewWithFreelist(ctx, name, func(*shard) error { return nil }); err != nil {
			return err
		}
	}
	return s.withShard(ctx, name, bbolt.Options{FreelistType: bbolt.FreelistMapType}, func(sh *shard) error {
		for _, bucket := range [][]byte{blobsBucket, versionsBucket} {
			if _, err := sh.tx.CreateBucketIfNotExists(bucket); err != nil {
				return err
			}
		}
		if err := use(sh); err != nil || sh.dirty == 0 {
			return err
		}
		return sh.tx.Commit()
	})
}

// hasShard reports whether a database exists. A kill can leave an empty file, which does not count.
func (s Store) hasShard(name string) bool {
	info, err := os.Stat(s.path(name))
	return err == nil && info.Size() > 0
}

// withShard opens a database for the length of one call, so that other processes get their
// turn. bbolt panics or faults on a damaged page, which becomes ErrDamaged.
func (s Store) withShard(ctx context.Context, name string, options bbolt.Options, use func(*shard) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s cannot be read (%v)", ErrDamaged, name, cause)
		}
	}()
	sh := &shard{}
	if sh.db, err = s.openShard(ctx, name, options); err != nil {
		return err
	}
	defer func() {
		if sh.tx != nil {
			_ = sh.tx.Rollback() // It fails only if the transaction has been committed.
		}
		err = errors.Join(err, sh.db.Close())
	}()
	if sh.tx, err = sh.db.Begin(!options.ReadOnly); err != nil {
		return err
	}
	return use(sh)
}

func (s Store) openShard(ctx context.Context, name string, options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout, options.PageSize = openTimeout, pageSize
	for ctx.Err() == nil {
		db, err := bbolt.Open(s.path(name), 0o600, &options)
		_, fromSystem := errors.AsType[*fs.PathError](err)
		_, fromCall := errors.AsType[syscall.Errno](err)
		switch {
		case err == nil:
			db.AllocSize = 0 // By default the file grows by 16 MB at a time.
			return db, nil
		case errors.Is(err, bbolterrors.ErrTimeout):
		case options.ReadOnly && !s.hasShard(name):
			return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, name)
		case fromSystem || fromCall:
			return nil, err
		default:
			return nil, fmt.Errorf("%w: %s cannot be opened (%w)", ErrDamaged, name, err)
		}
	}
	return nil, ctx.Err()
}

// get returns a blob after checking its digest.
func (sh *shard) get(r ref) ([]byte, error) {
	var data []byte
	if blobs := sh.tx.Bucket(blobsBucket); blobs != nil {
		data = blobs.Get(blobKey(r.Key))
	}
	if digestOf(data) != r.Digest {
		return nil, fmt.Errorf("%w: stored content is missing or has changed", ErrDamaged)
	}
	return data, nil
}

// put stores a copy of data, and returns its key.
func (sh *shard) put(data []byte) (uint64, error) {
	blobs := sh.tx.Bucket(blobsBucket)
	blobs.FillPercent = 1 // Nothing is ever inserted into an earlier page.
	key, err := blobs.NextSequence()
	if err != nil {
		return 0, err
	}
	sh.dirty += len(data) + 1
	return key, blobs.Put(blobKey(key), bytes.Clone(data))
}

// commit makes the changes durable, and starts another transaction.
func (sh *shard) commit() (err error) {
	if err := sh.tx.Commit(); err != nil {
		return err
	}
	sh.dirty = 0
	sh.tx, err = sh.db.Begin(true)
	return err
}

// version is one stored version of a file.
type version struct {
	path  string
	table ref
}

// versions returns the versions of one file, or of all files if path is empty.
func (sh *shard) versions(path string) (found []version) {
	const suffix = 1 + 8 // A key ends with the zero byte and the table's key.
	bucket := sh.tx.Bucket(versionsBucket)
	if bucket == nil {
		return nil
	}
	var prefix []byte
	if path != "" {
		prefix = []byte(path + "\x00")
	}
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		found = append(found, version{string(key[:len(key)-suffix]), ref{binary.BigEndian.Uint64(key[len(key)-8:]), digest(value)}})
	}
	return found
}

// putVersion stores a table as a version of a file, unless the file has that version already.
func (sh *shard) putVersion(path string, pieces []piece) (table ref, err error) {
	encoded := encodeTable(pieces)
	table.Digest = digestOf(encoded)
	for _, known := range sh.versions(path) {
		if known.table.Digest == table.Digest {
			return known.table, nil
		}
	}
	if table.Key, err = sh.put(encoded); err != nil {
		return table, err
	}
	return table, sh.tx.Bucket(versionsBucket).Put(versionKey(path, table), table.Digest[:])
}

// table reads the pieces of one version of a file.
func (sh *shard) table(r ref) ([]piece, error) {
	encoded, err := sh.get(r)
	if err != nil {
		return nil, err
	}
	return decodeTable(encoded)
}
