package memory

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Host is the memory that this process and its children can use: the machine's, or less if a cgroup limits them,
// as in a container.
type Host struct {
	// Total is all of that memory, in bytes.
	Total  int64
	root   fs.FS
	groups []limitedGroup
}

// limitedGroup is a cgroup above this process whose limit is below the machine's memory.
type limitedGroup struct {
	cgroupFiles
	dir   string
	bytes int64
}

// cgroupFiles names the files and figures of one version of cgroups.
type cgroupFiles struct {
	mount, limit, usage string
	// cache names the figures in memory.stat for cached files, which the kernel can drop.
	cache []string
}

// cgroupVersions has each version's files, by the list of controllers that /proc/self/cgroup gives it.
var cgroupVersions = map[string]cgroupFiles{
	"":       {"sys/fs/cgroup", "memory.max", "memory.current", []string{"active_file", "inactive_file"}},
	"memory": {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}},
}

// ReadHost finds the limits. root is the top of the file system, as from os.DirFS("/").
func ReadHost(root fs.FS) (Host, error) {
	h := Host{root: root}
	machine := h.sum("proc/meminfo", "MemTotal:") << 10
	if h.Total = machine; machine == 0 {
		return h, errors.New("cannot read MemTotal in /proc/meminfo")
	}
	for _, line := range h.words("proc/self/cgroup") {
		_, rest, _ := strings.Cut(line, ":")
		controllers, group, _ := strings.Cut(rest, ":")
		files, known := cgroupVersions[controllers]
		for last := ""; known && group != last; last, group = group, path.Dir(group) {
			dir := path.Join(files.mount, group)
			if limit := h.number(path.Join(dir, files.limit)); limit > 0 && limit < machine {
				h.Total, h.groups = min(h.Total, limit), append(h.groups, limitedGroup{files, dir, limit})
			}
		}
	}
	return h, nil
}

// Available returns how many more bytes can be used now, before the kernel must swap or kill.
func (h Host) Available() int64 {
	available := h.sum("proc/meminfo", "MemAvailable:") << 10
	for _, g := range h.groups {
		used := h.number(path.Join(g.dir, g.usage)) - h.sum(path.Join(g.dir, "memory.stat"), g.cache...)
		available = min(available, g.bytes-used)
	}
	return available
}

// words returns the words of a file, or none if it cannot be read.
func (h Host) words(name string) []string {
	data, _ := fs.ReadFile(h.root, name)
	return strings.Fields(string(data))
}

// number returns the number that a file holds, or zero if it holds none.
func (h Host) number(name string) int64 {
	n, _ := strconv.ParseInt(strings.Join(h.words(name), ""), 10, 64)
	return n
}

// sum adds up the numbers that follow the given labels in a file.
func (h Host) sum(name string, labels ...string) (total int64) {
	words := h.words(name)
	for i := 1; i < len(words); i++ {
		if slices.Contains(labels, words[i-1]) {
			n, _ := strconv.ParseInt(words[i], 10, 64)
			total += n
		}
	}
	return total
}
