package build

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// These cap the records of each sort. The sorts are counted separately, so that a run of small
// commands, or of undos, cannot push builds out.
const (
	maxUndos        = 20 // This counts builds.
	maxCommandUndos = 100
	maxRedos        = 20
)

// The actions that a record can take back, other than a build or a command.
const (
	actionUndo = "undo"
	actionRedo = "redo"
)

// undoDir is the folder of the undo log. It holds a record for each recent change, with a
// template of what each of the change's areas held before.
type undoDir string

// undoRecord describes one change in the undo log.
type undoRecord struct {
	Sequence int    `json:"sequence"`
	Name     string `json:"name"`
	World    string `json:"world"`
	edit.Area
	// MoreAreas are the source of a clone that moved, and the further parts of a long box.
	MoreAreas []edit.Area `json:"more_areas,omitempty"`
	// Command is set for a caller's own command, and for its undo and redo.
	Command bool   `json:"command,omitempty"`
	Action  string `json:"action,omitempty"`
	// NoCopy says why the change cannot be undone. Such a record has no areas.
	NoCopy string `json:"no_copy,omitempty"`

	id string // id is the base name of the record's files.
}

func (r undoRecord) areas() []edit.Area {
	if r.NoCopy != "" {
		return nil
	}
	return append([]edit.Area{r.Area}, r.MoreAreas...)
}

func (r undoRecord) overlaps(other undoRecord) bool {
	return slices.ContainsFunc(r.areas(), func(area edit.Area) bool { return slices.ContainsFunc(other.areas(), area.Overlaps) })
}

// includes reports whether undoing r also undoes a later record. That is so for a command,
// such as one that adds a door, whose areas lie wholly within r's.
func (r undoRecord) includes(later undoRecord) bool {
	outside := func(inner edit.Area) bool {
		return !slices.ContainsFunc(r.areas(), func(outer edit.Area) bool {
			return outer.Dimension == inner.Dimension && outer.Box.Contains(inner.Box.Min) && outer.Box.Contains(inner.Box.Max)
		})
	}
	return r.inEffect() && later.inEffect() && later.Command && later.Sequence > r.Sequence && !slices.ContainsFunc(later.areas(), outside)
}

// inEffect reports whether the record is of a build or command that is still in the world and
// can be undone.
func (r undoRecord) inEffect() bool { return r.NoCopy == "" && r.Action != actionUndo }

func undoLog(env *toolbox.Env) undoDir { return undoDir(filepath.Join(env.Paths.Data, "undo")) }

func (d undoDir) path(id, extension string) string { return filepath.Join(string(d), id+extension) }

// templatePath names the copy of one of a record's areas.
func (d undoDir) templatePath(id string, area int) string {
	if area == 0 {
		return d.path(id, ".nbt")
	}
	return d.path(id, fmt.Sprintf(".%d.nbt", area))
}

// list returns the records, newest first.
func (d undoDir) list() ([]undoRecord, error) {
	names, _ := fs.Glob(os.DirFS(string(d)), "*.json") // The pattern is well formed.
	var records []undoRecord
	for _, name := range names {
		id := strings.TrimSuffix(name, ".json")
		record, err := readState[undoRecord](d.path(id, ".json"))
		if err != nil {
			return nil, err
		}
		record.id = id
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b undoRecord) int { return cmp.Compare(b.Sequence, a.Sequence) })
	return records, nil
}

// add stores a record and returns its id. Ids are random, so that a repeated
// undo can never reach a later build.
func (d undoDir) add(record undoRecord, before []*volume.Volume) (string, error) {
	earlier, err := d.list()
	if err != nil {
		return "", err
	}
	if len(earlier) > 0 {
		record.Sequence = earlier[0].Sequence + 1
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", err
	}
	id := "u" + randomName(8)
	for i, saved := range before {
		file, err := saved.Template()
		if err == nil {
			err = atomicfile.Write(d.templatePath(id, i), file, 0o600)
		}
		if err != nil {
			return "", errors.Join(err, d.removeTemplates(id))
		}
	}
	if err := writeState(d.path(id, ".json"), record); err != nil {
		return "", errors.Join(err, d.removeTemplates(id))
	}
	return id, nil
}

// saved reads what one of a record's areas held, at its place in the world.
func (d undoDir) saved(record undoRecord, area int) (*volume.Volume, error) {
	file, err := os.Open(d.templatePath(record.id, area))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := volume.Read(file)
	if err == nil {
		saved.MoveTo(record.areas()[area].Box.Min)
	}
	return saved, err
}

func (d undoDir) remove(id string) error {
	return errors.Join(os.Remove(d.path(id, ".json")), d.removeTemplates(id))
}

func (d undoDir) removeTemplates(id string) error {
	for area := 0; ; area++ {
		if err := os.Remove(d.templatePath(id, area)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// prune drops the oldest copies of builds, commands and undos. A change without a copy keeps its
// record as long as an older one can still be undone, so that an undo without an id stops there and
// does not reach the older one. Errors are ignored, because the next build prunes again.
func (d undoDir) prune() {
	records, _ := d.list()
	var builds, commands, redos int
	var standing []undoRecord
	var expired []bool
	for _, record := range records {
		switch {
		case record.Action == actionUndo:
			if redos++; redos > maxRedos {
				_ = d.remove(record.id)
			}
			continue
		case record.NoCopy != "":
		case record.Command:
			commands++
		default:
			builds++
		}
		standing = append(standing, record)
		expired = append(expired, record.NoCopy != "" || record.Command && commands > maxCommandUndos || !record.Command && builds > maxUndos)
	}
	for i, record := range standing {
		hidden := i > 0 && expired[i-1] && standing[i-1].World == record.World
		switch {
		case !expired[i]:
		case hidden || !slices.Contains(expired[i:], false):
			_ = d.remove(record.id)
		case record.NoCopy == "":
			record.NoCopy = "its copy was dropped to make room for later ones"
			if writeState(d.path(record.id, ".json"), record) == nil {
				_ = d.removeTemplates(record.id)
			}
		}
	}
}
