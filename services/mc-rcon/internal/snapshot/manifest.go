package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Kind says how a snapshot came about.
type Kind string

// The kinds of snapshot. Only scheduled ones are thinned.
const (
	Manual    Kind = "manual"
	Scheduled Kind = "scheduled"
	Imported  Kind = "imported"
)

// Info describes a snapshot.
type Info struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Time is when the world was in this state, and Stored is when it was added to the store.
	// They differ for an import.
	Time   time.Time `json:"time"`
	Stored time.Time `json:"stored"`
	// World is the folder that was copied. It is empty for an import.
	World       string `json:"world,omitempty"`
	Version     string `json:"version,omitempty"`
	DataVersion int    `json:"data_version,omitempty"`
	// Seed tells one world from another. It is nil if the world's files do not have it.
	Seed *int64 `json:"seed,omitempty"`
	// Dimensions maps each dimension's id to its folder, as a path in the snapshot.
	Dimensions map[string]string `json:"dimensions"`
	Files      int               `json:"files"`
	// WorldBytes is the size of the world's files, and AddedBytes that of the content that no
	// earlier snapshot had.
	WorldBytes int64 `json:"world_bytes"`
	AddedBytes int64 `json:"added_bytes"`
	// Note says why the copy may lag behind the game, if it may.
	Note string `json:"note,omitempty"`

	// Problem says why the manifest cannot be read. Only ID and Time are then set.
	Problem string `json:"-"`
}

// MayBeOf reports whether the snapshot is readable, and is a copy of a world folder or an import.
func (i Info) MayBeOf(worldDir string) bool {
	return i.Problem == "" && (i.World == "" || i.World == worldDir)
}

// HasOtherSeed reports whether the snapshot's seed is known to differ from a world's, as for a backup
// of another server, or a snapshot from before the world was reset.
func (i Info) HasOtherSeed(seed int64, known bool) bool {
	return known && i.Seed != nil && *i.Seed != seed
}

// header is the first of a manifest's two JSON values. The list of files comes second, so that
// listing snapshots need not read it.
type header struct {
	V int `json:"v"`
	Info
}

// file is one file of a snapshot.
type file struct {
	// Path has slashes, and starts with one of the roots.
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	// Stamp is what region.InodeStamp returned when the file was read.
	Stamp string `json:"stamp,omitempty"`
	Shard string `json:"shard"`
	// Table refers to the list of the file's pieces.
	Table ref `json:"table"`
}

const idLayout = "20060102-150405"

var idPattern = regexp.MustCompile(`^\d{8}-\d{6}(-\d{1,4})?$`)

// IsID reports whether text has the form of a snapshot's id.
func IsID(text string) bool { return idPattern.MatchString(text) }

func timeOfID(id string) time.Time {
	at, _ := time.Parse(idLayout, id[:len(idLayout)]) // An impossible date sorts first.
	return at
}

// unusedID returns a time in UTC as an id, with a number after it if that id is taken.
func (s Store) unusedID(at time.Time) string {
	base := at.UTC().Format(idLayout)
	for id, n := base, 2; ; id, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if _, err := os.Stat(s.manifestPath(id)); err != nil {
			return id
		}
	}
}

func (s Store) manifestPath(id string) string { return s.path(id + datadir.SnapshotSuffix) }

// writeManifest writes a snapshot's manifest, which is what makes the snapshot visible to readers.
func (s Store) writeManifest(info Info, files []file) error {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(zipper)
	if err := errors.Join(encoder.Encode(header{formatVersion, info}), encoder.Encode(files), zipper.Close()); err != nil {
		return err
	}
	// Readers need the lock file as soon as there is a snapshot to protect.
	lock, err := os.OpenFile(s.path(readLock), os.O_RDONLY|os.O_CREATE, 0o600)
	if err == nil {
		err = errors.Join(lock.Close(), atomicfile.Write(s.manifestPath(info.ID), packed.Bytes(), 0o600))
	}
	return s.unwritable(err)
}

// readManifest reads a manifest's header, and also its files unless files is nil.
func (s Store) readManifest(id string, files *[]file) (Info, error) {
	packed, err := os.Open(s.manifestPath(id))
	if err != nil {
		return Info{}, err
	}
	defer packed.Close()
	info, err := decodeManifest(packed, files)
	if errors.Is(err, wire.ErrNewer) {
		return Info{}, newerError(packed.Name(), err)
	} else if err != nil {
		return Info{}, fmt.Errorf("%w: %s cannot be read (%w)", ErrDamaged, packed.Name(), err)
	}
	info.ID = id
	return info, nil
}

func decodeManifest(packed io.Reader, files *[]file) (Info, error) {
	text, err := gzip.NewReader(packed)
	if err != nil {
		return Info{}, err
	}
	decoder := json.NewDecoder(text)
	var first json.RawMessage
	if err := decoder.Decode(&first); err != nil {
		return Info{}, err
	}
	var head header
	if err := wire.DecodeVersioned(first, formatVersion, &head); err != nil || files == nil {
		return head.Info, err
	}
	if err := decoder.Decode(files); err != nil {
		return Info{}, err
	}
	_, err = io.Copy(io.Discard, text) // The gzip checksum is verified at the end.
	return head.Info, err
}

func (s Store) open(id string) (*Snapshot, error) {
	if !IsID(id) {
		return nil, notFound(id)
	}
	var files []file
	info, err := s.readManifest(id, &files)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(id)
	} else if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Info: info, store: s, files: make(map[string]file, len(files))}
	for _, f := range files {
		snapshot.files[f.Path] = f
	}
	return snapshot, nil
}

func notFound(id string) error {
	return proto.Errorf(proto.NotFound, "There is no snapshot %.40q. list_snapshots shows those that are kept.", id)
}
