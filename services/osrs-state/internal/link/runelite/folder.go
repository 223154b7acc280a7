package runelite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// maxExports is how many players are followed in one exporter's folder.
const maxExports = 50

// exporter follows the files that one exporter writes about one player.
type exporter interface {
	poll(d *folder) []Reading
	describe(s *Status)
}

// folder follows one of RuneLite's folders.
type folder struct {
	path     string
	exists   bool
	memory   *folderMemory
	profiles profileFile
	// exportDirs has Character Export first, since the game mode that it names helps with the other exporter's file.
	exportDirs []*exportDir
}

func newFolder(path string, m *folderMemory) *folder {
	return &folder{
		path: path, memory: m, profiles: profileFile{file: file{path: filepath.Join(path, profilePath)}},
		exportDirs: []*exportDir{
			{source: plugin.SourceCharacterExport, path: filepath.Join(path, characterExportDir)},
			{source: plugin.SourceDataExporter, path: filepath.Join(path, dataExporterDir)},
		},
	}
}

func (d *folder) poll() []Reading {
	info, err := os.Stat(d.path)
	if d.exists = err == nil && info.IsDir(); !d.exists {
		return nil
	}
	readings := d.profiles.poll(d.memory)
	for _, dir := range d.exportDirs {
		dir.list()
		for _, name := range dir.names {
			readings = append(readings, dir.exports[name].poll(d)...)
		}
	}
	return readings
}

func (d *folder) describe(s *Status) {
	if !d.exists {
		return
	}
	s.Folders = append(s.Folders, d.path)
	d.profiles.describe(s)
	for _, dir := range d.exportDirs {
		if dir.err != nil {
			s.cannotRead(dir.source, fmt.Sprintf("%s: %v", dir.source, dir.err))
		}
		for _, name := range dir.names {
			dir.exports[name].describe(s)
		}
	}
}

// exportDir follows the folder of one exporter.
type exportDir struct {
	source  plugin.Source
	path    string
	names   []string // These are the entries that are followed, in order.
	exports map[string]exporter
	err     error
}

// list follows the entries that are named after a player, and stops following those that are gone.
func (e *exportDir) list() {
	entries, err := os.ReadDir(e.path)
	if e.err = nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
		e.err = withoutPath(err)
	}
	exports := make(map[string]exporter, len(e.exports))
	for _, entry := range entries {
		followed := e.exports[entry.Name()]
		if followed == nil {
			followed = e.follow(entry)
		}
		if followed != nil && len(exports) == maxExports {
			e.err = fmt.Errorf("it has over %d players, and the rest are left out; delete the files of old names", maxExports)
		} else if followed != nil {
			exports[entry.Name()] = followed
		}
	}
	e.exports, e.names = exports, slices.Sorted(maps.Keys(exports))
}

// follow returns the follower of an entry, or nil if the entry is not a player's.
func (e *exportDir) follow(entry fs.DirEntry) exporter {
	name, isJSON := strings.CutSuffix(entry.Name(), ".json")
	if name == "latest" && isJSON { // It is a copy of the file that was written last.
		return nil
	}
	base, path := export{source: e.source, name: foldName(name), leftOut: map[plugin.Part]string{}}, filepath.Join(e.path, entry.Name())
	switch {
	case base.name == "":
		return nil
	case e.source == plugin.SourceDataExporter && isJSON:
		return &dataExport{export: base, file: file{path: path}}
	case e.source == plugin.SourceCharacterExport && entry.IsDir():
		return newCharacterExport(base, path)
	default:
		return nil
	}
}
