// Package backup copies all that Waygate stores to one archive, and back.
//
// Both directions go through a work folder that has the archive's layout. A backup writes nothing until
// everything is gathered, and a restore changes nothing until everything is checked.
package backup

import (
	"archive/tar"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/waygate/waygate/internal/wire"
)

const (
	formatVersion    = 1
	maxManifestBytes = 1 << 20
)

// The archive is a gzipped tar of the manifest, and then these folders.
const (
	manifestName = "waygate-backup.json"
	dataPart     = "data"    // This holds the data folder's files.
	outsidePart  = "outside" // This holds files kept elsewhere, each under the name of its setting.
	streamsPart  = "streams"
)

// Manifest describes an archive.
type Manifest struct {
	V       int       `json:"v"`
	Waygate string    `json:"waygate"`
	Created time.Time `json:"created"`
	Streams []string  `json:"streams"`
	Files   int       `json:"files"`

	// unsettled names the files that were still changing after their last copy. Only Write sets it.
	unsettled []string
}

// Warning returns what the operator should know of an archive that Write has made, or "" if there is nothing.
func (m Manifest) Warning() string {
	if len(m.unsettled) == 0 {
		return ""
	}
	return fmt.Sprintf("Warning: these files kept changing during the backup: %.500s. The archive may lack their last change, "+
		"so they may not agree with its other files. For an exact copy, stop Waygate and back up again.", strings.Join(m.unsettled, ", "))
}

// pack writes a work folder as an archive. After a failure the output lacks its
// checksum, so it cannot pass for a whole one.
func pack(ctx context.Context, w io.Writer, manifest Manifest, dir string) error {
	text, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 1<<16)
	zipped := gzip.NewWriter(buffered)
	archive := tar.NewWriter(zipped)
	if err := archive.WriteHeader(&tar.Header{Name: manifestName, Mode: 0o600, Size: int64(len(text)), ModTime: manifest.Created}); err != nil {
		return err
	}
	if _, err := archive.Write(text); err != nil {
		return err
	}
	files, err := list(dir, nil)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := packFile(ctx, archive, dir, f); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close(), buffered.Flush())
}

func packFile(ctx context.Context, archive *tar.Writer, dir string, f file) error {
	content, err := os.Open(filepath.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer content.Close()
	if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: f.size, ModTime: time.Unix(0, f.modified)}); err != nil {
		return err
	}
	_, err = io.Copy(archive, interruptible{ctx, content})
	return err
}

// unpack reads a whole archive into a work folder, and checks its checksum.
func unpack(ctx context.Context, r io.Reader, dir string) (Manifest, error) {
	archive, err := openArchive(interruptible{ctx, r})
	if err != nil {
		return Manifest{}, err
	}
	for err == nil {
		err = unpackFile(archive.entries, dir)
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, archive.zipped) // gzip verifies its checksum only at the end of the input.
	}
	if _, onDisk := errors.AsType[*fs.PathError](err); err == nil || onDisk || ctx.Err() != nil {
		return archive.manifest, err
	}
	return Manifest{}, fmt.Errorf("the archive is damaged or incomplete (%w): copy it again, or use another", err)
}

// CheckReplaceable returns an error if path is an archive of a later release, which must not be overwritten.
func CheckReplaceable(path string) error {
	// Only a file that can be read can show that it is newer.
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if _, err := openArchive(file); errors.Is(err, wire.ErrNewer) {
			return fmt.Errorf("%s is an archive in a newer format, so it stays: give another name, or upgrade Waygate", path)
		}
	}
	return nil
}

// openedArchive is an archive that has been read up to the end of its manifest.
type openedArchive struct {
	zipped   *gzip.Reader
	entries  *tar.Reader
	manifest Manifest
}

func openArchive(r io.Reader) (a openedArchive, err error) {
	if a.zipped, err = gzip.NewReader(r); err != nil {
		return a, notABackup(err)
	}
	a.entries = tar.NewReader(a.zipped)
	header, err := a.entries.Next()
	if err != nil {
		return a, notABackup(err)
	}
	if header.Name != manifestName {
		return a, notABackup(fmt.Errorf("it does not start with %s", manifestName))
	}
	text, err := io.ReadAll(io.LimitReader(a.entries, maxManifestBytes))
	if err != nil {
		return a, notABackup(err)
	}
	if err := wire.DecodeVersioned(text, formatVersion, &a.manifest); err != nil {
		return a, fmt.Errorf("cannot use the archive: %w", err)
	}
	return a, nil
}

func notABackup(cause error) error {
	return fmt.Errorf("this is damaged, or is not an archive from `waygate backup`: %w", cause)
}

func unpackFile(archive *tar.Reader, dir string) error {
	header, err := archive.Next()
	if err != nil {
		return err
	}
	part, _, _ := strings.Cut(header.Name, "/")
	local, err := filepath.Localize(header.Name)
	if err != nil || header.Typeflag != tar.TypeReg || !slices.Contains([]string{dataPart, outsidePart, streamsPart}, part) {
		return fmt.Errorf("it has the unexpected entry %.200q", header.Name)
	}
	return create(filepath.Join(dir, local), archive, header.FileInfo().Mode(), header.ModTime)
}

// interruptible makes a long copy end with its context.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
