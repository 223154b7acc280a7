package hub

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/textfile"
)

const (
	// quickFileBytes limits how much of the services' files is checked at start-up. The daily scrub checks the rest.
	quickFileBytes = 2 << 20
	maxTextBytes   = 16 << 20
	maxNBTBytes    = 1 << 30
)

// serviceFiles are the files that services keep in the data folder, each with a check of its format.
var serviceFiles = []struct {
	pattern, contents string
	check             func(path string) error
}{
	{datadir.AvatarsKeys, "the key to the avatars' secrets", checkJSON},
	{"logins/*/*.json", "a remembered login", checkJSON},
	{"mc/*/forceloaded.json", "the chunks that a build has loaded", checkJSON},
	{"mc/*/saving.json", "who has turned a server's saving off", checkJSON},
	{"mc/*/undo/*.json", "a build's undo data", checkUndoRecord},
	{"osrs-link/*/*.json", "an undelivered OSRS observation", checkJSON},
	{"memory/*.md", "the chat agent's memory", checkText},
	{"memory/*/*.md", "the chat agent's memory", checkText},
	{"mc/*/notes/*.md", "a caller's notes", checkText},
	{"mc/*/undo/*.nbt", "a build's undo data", checkNBT},
	{"mc/*/structures/*.nbt", "a structure", checkNBT},
}

// verifyFiles checks the services' files, and returns the damage. With quick, it reads at most
// quickFileBytes. Each repair renames the file with setAside. Only the operator runs those, since the files
// are not the hub's.
func verifyFiles(dataDir string, quick bool) (found []damage) {
	budget := int64(quickFileBytes)
	for _, kind := range serviceFiles {
		names, _ := fs.Glob(os.DirFS(dataDir), kind.pattern) // The patterns are well formed.
		for _, name := range names {
			path := filepath.Join(dataDir, name)
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() || quick && info.Size() > budget {
				continue
			}
			budget -= info.Size()
			err = kind.check(path)
			// A file that cannot be opened is not damaged: it has just been removed, or is another user's.
			if _, cannotOpen := errors.AsType[*fs.PathError](err); err != nil && !cannotOpen {
				found = append(found, damage{fileLoss(name, kind.contents, err), func() error { return setAside(path) }})
			}
		}
	}
	return found
}

func fileLoss(name, contents string, cause error) admin.StorageProblem {
	return lost(name, fmt.Sprintf("The file %s, with %s, is damaged: %v.", name, contents, cause),
		"Put back a good copy, which `tar` can take from a backup. Then, or to go on without the file, run `waygate accept-loss`.")
}

// setAside renames a damaged file, so that nothing reads it and a person still can.
func setAside(path string) error { return os.Rename(path, path+".damaged") }

func checkJSON(path string) error {
	text, err := textfile.Read(path, maxTextBytes)
	if err != nil {
		return err
	}
	return datadir.VerifyChecksum([]byte(text))
}

// checkUndoRecord verifies an undo record's checksum, and that the .nbt file with its blocks exists, unless
// the record says that it has none.
func checkUndoRecord(path string) error {
	// The .nbt file is checked first, because mc-rcon changes or removes a record before it removes that file.
	copyExists := datadir.Exists(strings.TrimSuffix(path, ".json") + ".nbt")
	record, err := os.ReadFile(path)
	if err == nil {
		err = datadir.VerifyChecksum(record)
	}
	if err == nil && !copyExists && !bytes.Contains(record, []byte(`"no_copy":`)) {
		return errors.New("its .nbt file is missing")
	}
	return err
}

// checkText looks for zeroed bytes in a text file. No other damage can be detected, since people edit these
// files by hand.
func checkText(path string) error {
	data, err := os.ReadFile(path)
	if bytes.Contains(data, make([]byte, 8)) { // UTF-16 text has zero bytes too, but in shorter runs.
		return errors.New("a part of it is zeroed")
	}
	return err
}

// checkNBT verifies the gzip checksum of an NBT file. A file that is not gzipped is left to the tool that reads it.
func checkNBT(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	start, _ := content.Peek(2) // A shorter file is refused below.
	if len(start) < 2 || start[0] == 0 {
		return errors.New("it is empty, or its start is zeroed")
	}
	if start[0] != 0x1f && start[1] != 0x8b {
		return nil
	}
	unzipped, err := gzip.NewReader(content)
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(unzipped, maxNBTBytes))
	}
	return err
}
