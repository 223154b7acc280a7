package volume

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// OwnNamespace holds the templates that Waygate hands to the server. A library leaves them out.
const OwnNamespace = "waygate"

// The kinds of entry.
const (
	KindTemplate  = "template"  // A template has fixed blocks.
	KindStructure = "structure" // The game lays a structure out anew each time.
)

// These are the sources of entries. For one name, an earlier source hides a later one.
const (
	SourceCaptured = "captured"
	SourceWorld    = "world"
	SourceDataPack = "datapack"
	SourceJar      = "jar"
)

// Sources say where a library looks. Each may be missing.
type Sources struct {
	Captured string // Captured is a folder of templates and schematics.
	World    *world.World
	Jar      string // If Jar is empty, the jar is looked for in Server.
	Server   string
}

// An Entry is a template or structure in a library.
type Entry struct {
	// Name is an id, or a bare name for a captured template.
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Source string `json:"source"`

	files fs.FS
	path  string
	// server is the version of the world that it is for, or empty if that is not known.
	server world.Level
}

// Library lists the templates and structures that can be built on one server. It must be
// closed.
type Library struct {
	HasJar bool
	// Problems are the sources that could not be read, so that entries may be missing.
	Problems []string

	entries map[entryKey]Entry
	open    []io.Closer
	level   world.Level // level is empty without level.dat.
}

type entryKey struct{ name, kind string }

// OpenLibrary lists what the sources hold, without reading any template.
func OpenLibrary(sources Sources) *Library {
	l := &Library{entries: map[entryKey]Entry{}}
	if sources.World != nil {
		l.level, _ = sources.World.Level() // Without level.dat, the newest jar is used.
	}
	l.addCaptured(sources.Captured)
	if w := sources.World; w != nil {
		generated := path.Join("generated/*", filepath.Base(w.GeneratedDir(OwnNamespace)))
		l.addFolders(os.DirFS(w.Dir()), generated, KindTemplate, SourceWorld)
		l.addDataPacks(filepath.Join(w.Dir(), "datapacks"))
	}
	if jar := cmp.Or(sources.Jar, findJar(sources.Server, l.level.Version)); jar != "" {
		err := l.addJar(jar)
		l.HasJar = err == nil
		l.note("the server jar "+jar+" (MINECRAFT_JAR)", err)
	}
	return l
}

// Close releases the library's archives.
func (l *Library) Close() {
	for _, archive := range l.open {
		_ = archive.Close() // It was only read, so closing cannot lose anything.
	}
}

// Entries returns everything: captured templates first, then by name.
func (l *Library) Entries() []Entry {
	return slices.SortedFunc(maps.Values(l.entries), func(a, b Entry) int { return cmp.Compare(a.SortKey(), b.SortKey()) })
}

// Find returns the entry with exactly this name. A captured template is also found by the name
// of its file.
func (l *Library) Find(name, kind string) (Entry, bool) {
	if entry, ok := l.entries[entryKey{name, kind}]; ok {
		return entry, true
	}
	if entry := l.entries[entryKey{strings.TrimSuffix(name, path.Ext(name)), kind}]; entry.Source == SourceCaptured && entry.path == name {
		return entry, true
	}
	return Entry{}, false
}

// SortKey returns a text that is unique to the entry, and sorts in the order of
// Library.Entries.
func (e Entry) SortKey() string {
	if e.Source == SourceCaptured {
		return "0 " + e.Name
	}
	return "1 " + e.Name + " " + e.Kind
}

// Read reads an entry of KindTemplate as its file has it.
func (e Entry) Read() (*Volume, error) {
	file, err := e.files.Open(e.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file)
}

// Format returns the extension of the entry's file, without the dot.
func (e Entry) Format() string { return strings.ToLower(strings.TrimPrefix(path.Ext(e.path), ".")) }

// ServerVersion returns the data version of the library's server, or 0 if that is not known.
func (e Entry) ServerVersion() int { return e.server.DataVersion }

// CheckVersion fails if v, which was read from the entry, is a schematic that is newer than the
// server. The game upgrades older blocks by itself, but reads those that it does not know as air.
func (e Entry) CheckVersion(v *Volume) error {
	if e.Format() == FormatTemplate || e.server.DataVersion == 0 || v.DataVersion <= e.server.DataVersion {
		return nil
	}
	return proto.Errorf(proto.Conflict, "it was saved by Minecraft %s (data version %d), which is newer than the server's %s (data version %d). Upgrade the server, or save the schematic again in the server's version.",
		block.Release(v.DataVersion), v.DataVersion, cmp.Or(e.server.Version, block.Release(e.server.DataVersion)), e.server.DataVersion)
}

// Placeable reads an entry of KindTemplate in a form that the library's server can place.
func (e Entry) Placeable() (*Volume, error) {
	v, err := e.Read()
	if err == nil {
		err = e.CheckVersion(v)
	}
	switch server := e.server.DataVersion; {
	case err != nil:
		return nil, err
	case e.Format() != FormatTemplate:
		v.unsetAll(structureVoid) // In a schematic it marks a position that is to be left alone.
		v.Entities = slices.DeleteFunc(v.Entities, v.IsStray)
	case server != 0 && server < v.DataVersion && !world.SameStateKeys(server, v.DataVersion):
		v.relabel(server) // The server could not read the newer field names of a block state.
	}
	return v, nil
}

// IsStray reports whether a schematic's entity is more than one block outside its box. It is not
// placed, since nobody would expect it there.
func (v *Volume) IsStray(entity Entity) bool { return !Grow(v.Box, 1).Contains(entity.Pos) }

// add adds an entry, unless an earlier source had one of that name and kind.
func (l *Library) add(entry Entry) {
	if _, hidden := l.Find(entry.Name, entry.Kind); !hidden {
		l.entries[entryKey{entry.Name, entry.Kind}] = entry
	}
}

// note records that a source could not be read, if err is not nil.
func (l *Library) note(source string, err error) {
	if err != nil {
		l.Problems = append(l.Problems, fmt.Sprintf("Cannot read %s: %v.", source, err))
	}
}

// list returns what is in a folder that need not exist.
func (l *Library) list(dir string) []os.DirEntry {
	files, err := os.ReadDir(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		l.note(dir, err)
	}
	return files
}

// addCaptured adds a folder's files by their bare names. If files differ only in their extension,
// the first in the order of Formats has the bare name, and the others keep their extensions.
func (l *Library) addCaptured(dir string) {
	files := l.list(dir)
	for _, format := range Formats {
		for _, file := range files {
			entry := Entry{strings.TrimSuffix(file.Name(), path.Ext(file.Name())), KindTemplate, SourceCaptured, os.DirFS(dir), file.Name(), l.level}
			if entry.Format() != format || file.IsDir() || strings.HasPrefix(file.Name(), ".") {
				continue
			}
			if _, taken := l.Find(entry.Name, KindTemplate); taken {
				entry.Name = file.Name()
			}
			l.add(entry)
		}
	}
}

func (l *Library) addDataPacks(dir string) {
	for _, pack := range l.list(dir) {
		name := filepath.Join(dir, pack.Name())
		if !strings.HasSuffix(name, ".zip") {
			l.addPack(os.DirFS(name), SourceDataPack)
			continue
		}
		archive, err := zip.OpenReader(name)
		l.note("the data pack "+pack.Name(), err)
		if err == nil {
			l.open = append(l.open, archive)
			l.addPack(archive, SourceDataPack)
		}
	}
}

func (l *Library) addPack(pack fs.FS, source string) {
	l.addFolders(pack, "data/*/structure", KindTemplate, source)
	l.addFolders(pack, "data/*/structures", KindTemplate, source)
	l.addFolders(pack, "data/*/worldgen/structure", KindStructure, source)
}

// addFolders adds the files under each folder that matches a pattern. The second element of a folder's
// path is the namespace.
func (l *Library) addFolders(files fs.FS, pattern, kind, source string) {
	extension := ".nbt"
	if kind == KindStructure {
		extension = ".json"
	}
	folders, _ := fs.Glob(files, pattern) // Glob fails only on a malformed pattern.
	for _, folder := range folders {
		namespace := strings.Split(folder, "/")[1]
		if namespace == OwnNamespace {
			continue
		}
		l.note(folder, fs.WalkDir(files, folder, func(name string, _ fs.DirEntry, err error) error {
			if id, ok := strings.CutSuffix(strings.TrimPrefix(name, folder+"/"), extension); ok {
				l.add(Entry{namespace + ":" + id, kind, source, files, name, l.level})
			}
			return err
		}))
	}
}
