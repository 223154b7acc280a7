package index

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The database has a bucket for each folder of region files, named by the folder's path. It is
// open only during a transaction. That lets `waygate script` share it with the service, lets
// anyone delete it at any time, and keeps it out of memory.
const (
	lockTimeout = 2 * time.Second
	// busyPause is how long the database is left alone after another process has kept it locked.
	busyPause = time.Minute
	// growthStep is how much the file grows at a time. bbolt's default of 16 MiB is more than most
	// worlds' whole index.
	growthStep = 64 << 10
	// maxValueSize is above the largest summary, compressed or not.
	maxValueSize = 96 << 20
)

var errBusy = errors.New("another process keeps it locked")

// load returns those of the keys that a folder's bucket has, with their values.
func (x *Index) load(folder string, keys []string) map[string][]byte {
	values := map[string][]byte{}
	if x == nil {
		return values
	}
	// A failure leaves values missing, and the caller then reads the world's files.
	_ = x.transact(false, func(tx *bolt.Tx) error {
		bucket := tx.Bucket([]byte(folder))
		for i := 0; bucket != nil && i < len(keys); i++ {
			if value := bucket.Get([]byte(keys[i])); value != nil && len(value) <= maxValueSize {
				values[keys[i]] = bytes.Clone(value)
			}
		}
		return nil
	})
	return values
}

// save stores values in a folder's bucket. It also deletes the bucket's keys that are not
// wanted, and the buckets of folders that are gone.
func (x *Index) save(folder string, values map[string][]byte, wanted func(key string) bool) error {
	return x.transact(true, func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(folder))
		if err != nil {
			return err
		}
		bucket.FillPercent = 1
		for _, key := range keysOf(bucket.Cursor()) {
			if !wanted(key) {
				err = errors.Join(err, bucket.Delete([]byte(key)))
			}
		}
		for key, value := range values {
			err = errors.Join(err, bucket.Put([]byte(key), value))
		}
		for _, other := range keysOf(tx.Cursor()) {
			if _, statErr := os.Stat(other); errors.Is(statErr, fs.ErrNotExist) {
				err = errors.Join(err, tx.DeleteBucket([]byte(other)))
			}
		}
		return err
	})
}

func keysOf(cursor *bolt.Cursor) (keys []string) {
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		if len(key) > bolt.MaxKeySize {
			// Only damage makes such a key. bbolt panics on damage too, and openAndRun recovers both.
			panic("a key is too long")
		}
		keys = append(keys, string(key))
	}
	return keys
}

// transact runs work in a transaction. It deletes a database that turns out to be damaged.
func (x *Index) transact(writable bool, work func(*bolt.Tx) error) error {
	if writable {
		x.mu.Lock()
		defer x.mu.Unlock()
	} else {
		x.mu.RLock()
		defer x.mu.RUnlock()
	}
	if x.now().Unix() < x.busyUntil.Load() {
		return errBusy
	}
	err := x.openAndRun(writable, work)
	_, isSystemError := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		if writable {
			x.warned.Store(false)
		}
		return nil
	case !writable && isSystemError: // There may be no database yet. Any other cause also fails the next write.
		return err
	case errors.Is(err, bolterrors.ErrTimeout):
		x.busyUntil.Store(x.now().Add(busyPause).Unix())
		err = errBusy
	case !isSystemError:
		err = errors.Join(fmt.Errorf("it is damaged, and will be made again: %w", err), os.Remove(x.Path()))
	}
	if !x.warned.Swap(true) && x.Logger != nil {
		x.Logger.Warn("the world's index cannot be used, so searches are slower", "file", x.Path(), "error", err)
	}
	return err
}

// openAndRun opens the database for one transaction. bbolt maps the file into memory and trusts
// it, so damage shows as a panic or a memory fault. Both are returned as errors.
func (x *Index) openAndRun(writable bool, work func(*bolt.Tx) error) (err error) {
	var file *os.File
	var db *bolt.DB
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		switch {
		case db != nil && (cause == nil || !writable):
			err = errors.Join(err, db.Close())
		case cause != nil && file != nil: // A panic in a write may leave bbolt's locks held, and Close would wait for them.
			_ = file.Close()
		}
	}()
	if writable {
		if err := x.prepareDir(); err != nil {
			return err
		}
	}
	open := func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	if db, err = bolt.Open(x.Path(), 0o600, &bolt.Options{ReadOnly: !writable, Timeout: lockTimeout, OpenFile: open}); err != nil {
		return err
	}
	if !writable {
		return db.View(work)
	}
	db.AllocSize = growthStep
	return db.Update(work)
}

// prepareDir makes the folder for a new database, and deletes those of other builds.
func (x *Index) prepareDir() error {
	if _, err := os.Stat(x.Path()); err == nil {
		return nil
	}
	others, _ := fs.Glob(os.DirFS(x.Dir), "index-*.db") // The pattern is valid.
	for _, name := range others {
		_ = os.Remove(filepath.Join(x.Dir, name)) // A file that cannot be removed only takes up room.
	}
	return os.MkdirAll(x.Dir, 0o700)
}
