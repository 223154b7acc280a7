package process

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
)

const loginVersion = 1

// loginFile is a login that Join has saved. Each service and instance has its own file. It is not stored as
// a setting, so that other programs which use the data folder do not pick it up.
type loginFile struct {
	V   int    `json:"v"`
	URL string `json:"url"`
}

func (p *Process) loginDir() string { return filepath.Join(p.Settings.DataDir(), "logins", p.Name) }

// Join checks a login and remembers it. Where the system can, it then replaces
// this process with the same program and restartArgs, so that the password does
// not stay in the list of processes. Elsewhere it returns, ready to Connect.
func (p *Process) Join(hubURL string, restartArgs ...string) error {
	hubURL = strings.Trim(hubURL, "'\" \r\n") // Windows cmd leaves single quotes in an argument.
	id, err := p.tryLogin(hubURL)
	if err != nil {
		return err
	}
	path := filepath.Join(p.loginDir(), cmp.Or(id.Instance, wire.DefaultInstance)+".json")
	var earlier loginFile
	if err := datadir.Load(path, loginVersion, &earlier); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; delete that file to replace it", err)
	}
	if earlier.URL != "" && earlier.URL != hubURL {
		fmt.Fprintln(os.Stderr, "This replaces an earlier login. To keep two, give each its own WAYGATE_DATA.")
	}
	if err := datadir.Save(path, loginFile{loginVersion, hubURL}); err != nil {
		return fmt.Errorf("remember the login: %w; set WAYGATE_DATA to a folder that you can write", err)
	}
	again := append([]string{filepath.Base(os.Args[0])}, restartArgs...)
	if len(p.remembered()) > 1 {
		again = append(again, "--instance", id.Instance)
	}
	fmt.Fprintf(os.Stderr, "Joined. The login is kept in %s; next time, just run `%s`.\n", path, strings.Join(again, " "))
	if set := p.Settings["NATS_URL"]; set != "" && set != hubURL {
		fmt.Fprintln(os.Stderr, "Warning: NATS_URL is set here, and would win next time. Remove it from the environment or .env.")
	}
	p.Settings["NATS_URL"] = hubURL
	if self, err := os.Executable(); err == nil && os.Setenv("NATS_URL", hubURL) == nil {
		_ = syscall.Exec(self, append([]string{os.Args[0]}, restartArgs...), os.Environ()) // It returns only on a failure, as on Windows.
	}
	return nil
}

func (p *Process) tryLogin(hubURL string) (bus.Identity, error) {
	login, err := bus.ParseLogin(hubURL)
	if err != nil {
		return bus.Identity{}, err
	}
	id := bus.ParseUser(login.User)
	if login.User == "" {
		return id, fmt.Errorf("that is not a login: run `waygate join %s` where the hub is, and paste the line that it prints", p.Name)
	}
	if id.Service != "" && id.Service != p.Name {
		return id, fmt.Errorf("this login was made for %s; get the right one with `waygate join %s`", id.Service, p.Name)
	}
	conn, err := bus.Dial(hubURL, p.Logger, nats.NoReconnect())
	switch {
	case err == nil:
		conn.Close()
		return id, nil
	case !errors.Is(err, bus.ErrUnreachable):
		return id, err
	case login.Loopback:
		return id, fmt.Errorf("%w\nThat address means this machine. If the hub is on another, set WAYGATE_HUB_ADDR=0.0.0.0:8772 there, "+
			"restart it, and run `waygate join %s` again", err, p.Name)
	default:
		return id, fmt.Errorf("%w\nCheck that the hub is running, that it listens on more than loopback, and that its firewall allows the port. "+
			"If this machine knows it by another address, put that in the line, or in WAYGATE_HUB_PUBLIC_ADDR on the hub", err)
	}
}

// Recall sets NATS_URL to the remembered login, unless it is set. instance may
// be empty when only one is remembered.
func (p *Process) Recall(instance string) error {
	if p.Settings["NATS_URL"] != "" {
		if instance != "" {
			return errors.New("--instance chooses a remembered login, but NATS_URL is set: remove one of them")
		}
		return nil
	}
	known := p.remembered()
	switch {
	case len(known) == 0:
		return fmt.Errorf("NATS_URL is not set, and no login is remembered: run `waygate join %s` where the hub is, and paste the line that it prints here", p.Name)
	case instance == "" && len(known) == 1:
		instance = known[0]
	case !slices.Contains(known, instance):
		return fmt.Errorf("%s has joined as %s: choose one with --instance NAME", p.Name, strings.Join(known, ", "))
	}
	var file loginFile
	if err := datadir.Load(filepath.Join(p.loginDir(), instance+".json"), loginVersion, &file); err != nil {
		return fmt.Errorf("%w; to replace the login, delete that file, run `waygate join %s` where the hub is, and paste the line that it prints here", err, p.Name)
	}
	p.Settings["NATS_URL"] = file.URL
	return nil
}

// ChooseLogin calls Join if args are "join URL", and otherwise Recall.
func (p *Process) ChooseLogin(args []string, instance string) error {
	if IsJoin(args) {
		return p.Join(args[1])
	}
	return p.Recall(instance)
}

// IsJoin reports whether a program's arguments are "join URL".
func IsJoin(args []string) bool { return len(args) == 2 && args[0] == "join" }

// remembered returns the instances that have a login.
func (p *Process) remembered() []string {
	names, _ := fs.Glob(os.DirFS(p.loginDir()), "*.json") // The pattern is well formed.
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".json")
	}
	return names
}

// CutInstance takes --instance and its value out of the arguments, for Recall.
func CutInstance(args []string) (rest []string, instance string) {
	for i, arg := range args {
		if name, ok := strings.CutPrefix(arg, "--instance="); ok {
			return slices.Concat(args[:i], args[i+1:]), name
		}
		if arg == "--instance" && i+1 < len(args) {
			return slices.Concat(args[:i], args[i+2:]), args[i+1]
		}
	}
	return args, ""
}
