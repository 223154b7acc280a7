package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

// inodeBytes is about what the kernel spends on a file in a tmpfs, even an empty one.
const inodeBytes = 1024

// process is one process in a sandbox, as its /proc shows it.
type process struct {
	// dir is the process's folder in the sandbox's /proc.
	dir     string
	threads int
	// memory leaves out mapped files, such as the program itself: the kernel can drop those.
	memory int64
}

// processes measures every process in the sandbox.
func (h *handles) processes() ([]process, error) {
	proc := fmt.Sprintf("/proc/self/fd/%d", h.proc.Fd())
	entries, err := os.ReadDir(proc)
	if err != nil {
		return nil, err
	}
	var running []process
	for _, entry := range entries {
		// Process 1 is bubblewrap's.
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			running = append(running, readProcess(filepath.Join(proc, entry.Name())))
		}
	}
	return running, nil
}

// readProcess measures a process. It gives zeros for one that has just ended.
func readProcess(dir string) process {
	status := readProcFile(dir, "status")
	p := process{dir: dir, threads: int(status.sum("Threads"))}
	if !status.has("RssAnon") && p.threads > 1 {
		// The main thread has ended, and only the others show what the process holds.
		threads, _ := filepath.Glob(dir + "/task/*")
		for _, p.dir = range threads {
			if status = readProcFile(p.dir, "status"); status.has("RssAnon") {
				break
			}
		}
	}
	p.memory = status.sum("RssAnon", "RssShmem", "VmSwap", "VmPTE") << 10
	return p
}

// proportionalMemory returns the processes' memory with each shared page counted once. It is slow, because the
// kernel has to walk every page.
func proportionalMemory(running []process) (total int64) {
	for _, p := range running {
		shares := readProcFile(p.dir, "smaps_rollup")
		if !shares.has("Pss_Anon") {
			total += p.memory
			continue
		}
		total += (shares.sum("Pss_Anon", "Pss_Shmem", "SwapPss") + readProcFile(p.dir, "status").sum("VmPTE")) << 10
	}
	return total
}

// procFile is the text of a /proc file with lines such as "RssAnon:  120 kB".
// Picking out a few costs far less than parsing them all.
type procFile string

func readProcFile(dir, name string) procFile {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return procFile(data)
}

func (f procFile) has(name string) bool { return strings.Contains(string(f), "\n"+name+":") }

func (f procFile) sum(names ...string) (total int64) {
	for _, name := range names {
		_, rest, _ := strings.Cut(string(f), "\n"+name+":")
		line, _, _ := strings.Cut(rest, "\n")
		figure, _ := strconv.ParseInt(strings.Trim(line, " \tkB"), 10, 64)
		total += figure
	}
	return total
}

// temporaryBytes is the memory that /tmp and /dev/shm hold.
func (h *handles) temporaryBytes() (total int64) {
	for _, folder := range []*os.File{h.tmp, h.shm} {
		var space unix.Statfs_t
		if unix.Fstatfs(int(folder.Fd()), &space) == nil {
			total += int64(space.Blocks-space.Bfree)*int64(space.Bsize) + int64(space.Files-space.Ffree)*inodeBytes //nolint:unconvert // The type of Bsize differs between architectures.
		}
	}
	return total
}

// unnamedFiles is the space in files that are open but in no folder: memfds, and those deleted.
type unnamedFiles struct{ memory, disk int64 }

// unnamedFiles measures the files that are open but in no folder, which a walk of the workspace would miss.
func (h *handles) unnamedFiles(running []process) (unnamedFiles, error) {
	var total unnamedFiles
	temporary := map[uint64]bool{}
	for _, folder := range []*os.File{h.tmp, h.shm} {
		if info, err := folder.Stat(); err == nil {
			temporary[safefs.ID(info).Device] = true
		}
	}
	seen := map[safefs.FileID]bool{}
	for _, p := range running {
		open, err := os.ReadDir(p.dir + "/fd")
		if errors.Is(err, fs.ErrPermission) && readProcFile(p.dir, "status").has("RssAnon") {
			return total, errors.New("a process hides its open files")
		}
		for _, entry := range open {
			link := p.dir + "/fd/" + entry.Name()
			info, err := os.Stat(link)
			if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink > 0 {
				continue
			}
			id := safefs.ID(info)
			if seen[id] || temporary[id.Device] {
				continue
			}
			seen[id] = true
			if name, _ := os.Readlink(link); strings.HasPrefix(name, "/memfd:") {
				total.memory += safefs.Space(info)
			} else {
				total.disk += safefs.Space(info)
			}
		}
	}
	return total, nil
}
