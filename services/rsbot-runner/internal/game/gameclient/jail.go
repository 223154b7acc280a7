package gameclient

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const jailHome = "/home/client"

// systemFolders are all that a client sees of the host, apart from its own mounts.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys", "/var/cache/fontconfig", "/run/systemd/resolve"}

// jail is a client in bubblewrap, on the host's network. Its root folder is in
// memory and its processes have their own namespace, so neither a file with
// the password nor a helper process outlasts it.
type jail struct {
	cmd    *exec.Cmd
	output child.Tail
}

// startJail starts a program in bubblewrap. It passes files to the program as descriptors 3 and up,
// and closes the runner's copies.
func startJail(ctx context.Context, bwrap string, arguments, env []string, files ...*os.File) (*jail, error) {
	defer child.CloseAll(files...)
	options := []string{
		"--unshare-all", "--share-net", "--die-with-parent", "--cap-drop", "ALL",
		"--proc", "/proc", "--dev", "/dev", "--ro-bind", os.DevNull, "/dev/tty", "--dir", "/tmp", "--dir", jailHome,
	}
	for _, folder := range systemFolders {
		options = append(options, "--ro-bind-try", folder, folder)
	}
	j := &jail{cmd: exec.CommandContext(ctx, bwrap, slices.Concat(options, arguments)...)}
	j.cmd.Env = append([]string{"PATH=/usr/bin:/bin", "HOME=" + jailHome}, env...)
	j.cmd.Stdout, j.cmd.Stderr, j.cmd.ExtraFiles = &j.output, &j.output, files
	// Cancel kills the whole process group. That also reaches a child that has only just started,
	// and is not yet set to die with bubblewrap.
	j.cmd.Cancel = func() error { return child.KillGroup(j.cmd.Process) }
	j.cmd.WaitDelay = 10 * time.Second
	return j, child.Start(j.cmd, syscall.SIGKILL)
}

// outputTail returns the end of the output on one line, without the password.
func (j *jail) outputTail(password string) string {
	text := strings.NewReplacer(password, "[password]", url.QueryEscape(password), "[password]").Replace(j.output.String())
	words := []rune(strings.Join(strings.Fields(text), " "))
	return string(words[max(0, len(words)-600):])
}
