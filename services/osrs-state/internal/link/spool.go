package link

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/datadir"
)

const spoolVersion = 1

type spoolFile struct {
	Version int   `json:"version"`
	Entry   entry `json:"entry"`
}

// spool keeps unacknowledged observations on disk, one file for each observationKey.
type spool struct {
	dir     string
	digests map[string]string // It has the digest of each file's observation, by file name.
}

// openSpool returns the spool, and what an earlier run left in it.
func openSpool(dir string, log *slog.Logger) (*spool, []entry, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("make the spool folder: %w; set WAYGATE_DATA to a folder that you can write to", err)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("read the spool: %w", err)
	}
	s := &spool{dir: dir, digests: map[string]string{}}
	var entries []entry
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		path := filepath.Join(dir, file.Name())
		e, err := readSpoolFile(path)
		switch {
		case errors.Is(err, errDamaged):
			log.Warn("skipped a damaged spool file", "file", path)
			_ = os.Rename(path, path+".damaged") // If this fails, it is skipped again at the next start.
		case err != nil:
			return nil, nil, err
		default:
			entries = append(entries, e)
			s.digests[file.Name()] = e.Observation.Digest
		}
	}
	return s, entries, nil
}

var errDamaged = errors.New("damaged")

// readSpoolFile reads one entry. It returns errDamaged for a file that is corrupt, and another error for one in a
// newer format.
func readSpoolFile(path string) (entry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return entry{}, fmt.Errorf("read the spool: %w", err)
	}
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &header) == nil && header.Version > spoolVersion {
		return entry{}, fmt.Errorf("%s was written by a newer osrs-link; upgrade this one", path)
	}
	var file spoolFile
	if datadir.VerifyChecksum(data) != nil || json.Unmarshal(data, &file) != nil || !file.Entry.Key.Valid() || file.Entry.Observation.Body == nil {
		return entry{}, errDamaged
	}
	return file.Entry, nil
}

// keep makes the spool hold exactly the entries. With prune it only removes,
// which is all that is needed while the hub keeps up.
func (s *spool) keep(entries []entry, prune bool) error {
	wanted := map[string]bool{}
	var errs []error
	for _, e := range entries {
		name := e.Key.fileName()
		wanted[name] = true
		if !prune && s.digests[name] != e.Observation.Digest {
			errs = append(errs, s.write(name, e))
		}
	}
	for name := range s.digests {
		if wanted[name] {
			continue
		}
		if err := os.Remove(filepath.Join(s.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
			continue
		}
		delete(s.digests, name)
	}
	return errors.Join(errs...)
}

func (s *spool) write(name string, e entry) error {
	data, err := json.Marshal(spoolFile{Version: spoolVersion, Entry: e})
	if err != nil {
		return err
	}
	// The data folder may have been wiped while the link runs.
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(s.dir, name), datadir.AddChecksum(data), 0o600); err != nil {
		return err
	}
	s.digests[name] = e.Observation.Digest
	return nil
}

// fileName returns the name of the key's spool file. It is a hash, since player names may differ only in case or
// be reserved on Windows.
func (k observationKey) fileName() string {
	sum := sha256.Sum256([]byte(k.Name + "/" + k.Mode + "/" + k.Login))
	return fmt.Sprintf("%x-%s.json", sum[:8], k.Part)
}
