package gamelog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// maxArchives is how many of the newest archives are searched for a position or a line.
const maxArchives = 32

// archiveName matches an archive. The server renames its log and then compresses it, so ".gz"
// is optional.
var archiveName = regexp.MustCompile(`^(\d{4}-\d\d-\d\d-\d+\.log)(\.gz)?$`)

// readArchives reads from the follower's position to the end of the newest
// archive, and reports whether nothing was missed.
func (p poll) readArchives(paths []string) (complete bool, err error) {
	first := firstUnread(paths, p.position)
	if first < 0 {
		return false, nil
	}
	complete = true
	start := p.position
	for _, path := range paths[first:] {
		archive, err := Open(path)
		if err == nil {
			err = p.read(archive, start)
			archive.Close()
		}
		if _, refused := errors.AsType[handlerError](err); refused {
			return false, err
		}
		complete = complete && err == nil
		start = p.position.nextFile()
	}
	return complete, nil
}

// firstUnread returns the index of the archive that a position is in, or -1.
func firstUnread(paths []string, p Position) int {
	if p.Offset == 0 {
		return slices.IndexFunc(paths, func(path string) bool { return compareArchives(filepath.Base(path), p.Archive) > 0 })
	}
	first := len(paths) - 1
	for first >= 0 && !archiveContains(paths[first], p) {
		first--
	}
	return first
}

// newestArchive returns the name of the last of paths, or "".
func newestArchive(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return filepath.Base(paths[len(paths)-1])
}

// compareArchives orders names by date, then by number. An empty name comes first.
func compareArchives(a, b string) int {
	date := func(name string) string { return name[:min(len(name), len(time.DateOnly))] }
	return cmp.Or(strings.Compare(date(a), date(b)), len(a)-len(b), strings.Compare(a, b))
}

// archives returns the newest archives of the log at path, oldest first and without ".gz".
func archives(path string) []string {
	paths := allArchives(path)
	return paths[max(0, len(paths)-maxArchives):]
}

// allArchives is archives without its limit.
func allArchives(path string) (paths []string) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows up later as a gap.
	for _, entry := range entries {
		if match := archiveName.FindStringSubmatch(entry.Name()); match != nil {
			paths = append(paths, filepath.Join(dir, match[1]))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return compareArchives(filepath.Base(a), filepath.Base(b)) })
	return slices.Compact(paths)
}

func archiveContains(path string, p Position) bool {
	archive, err := Open(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	return archive.contains(p)
}
