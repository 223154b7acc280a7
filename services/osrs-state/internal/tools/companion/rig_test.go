package companion_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
	"github.com/waygate/waygate/services/osrs-state/internal/tools"
	"github.com/waygate/waygate/services/osrs-state/internal/tools/companion"
)

// server is the hub and the spoke that all tests share, because starting them costs more than most tests do. The
// tools keep no state, so each call only needs its own rig's sources and accounts put in place.
var server struct {
	sync.Mutex // It is held during a call.
	tb         lastingTB
	sources    source.Sources
	finder     tools.Finder
	client     hubtest.Client
}

// lastingTB reports to the test whose turn it is, and keeps its folder and cleanups until all tests have ended.
type lastingTB struct {
	testing.TB
	cleanups []func()
	failed   atomic.Bool
}

func (l *lastingTB) Cleanup(f func()) { l.cleanups = append(l.cleanups, f) }

func (l *lastingTB) Logf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

// Errorf is called in the background and by cleanups, when the test whose turn it was may have ended.
func (l *lastingTB) Errorf(format string, args ...any) {
	l.failed.Store(true)
	l.Logf(format, args...)
}

func (l *lastingTB) Failed() bool { return l.failed.Load() }

func (l *lastingTB) TempDir() string {
	dir, err := os.MkdirTemp("", "companion")
	if err != nil {
		l.Fatal(err)
	}
	l.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestMain(m *testing.M) {
	if m.Run() != 0 {
		server.tb.failed.Store(true) // The hub's log is then printed.
	}
	for _, cleanup := range slices.Backward(server.tb.cleanups) {
		cleanup()
	}
	if server.tb.Failed() {
		os.Exit(1)
	}
}

// A rig runs the tools on a real hub, as a reader calls them.
type rig struct {
	*sourcetest.World
	t        *testing.T
	client   hubtest.Client
	accounts []*account.Account
}

func start(t *testing.T, w *sourcetest.World, accounts ...*account.Account) rig {
	t.Helper()
	r := rig{World: w, t: t, accounts: accounts}
	defer r.takeTurn()()
	if server.client.Game == "" {
		hub := hubtest.Start(&server.tb)
		addr := wire.Address{Game: "osrs", Instance: wire.DefaultInstance, Service: "osrs-state"}
		s := spoke.New(spoke.Config{Game: addr.Game, Service: addr.Service, Conn: hub.Connect(bus.Identity{Service: addr.Service}), Logger: hub.Logger})
		companion.Register(s, &server.sources, &server.finder)
		hubtest.Go(&server.tb, s.Run)
		server.client = hub.Client(addr).As(proto.Read)
	}
	r.client = server.client
	return r
}

// takeTurn makes the shared server answer from this rig, until release is called.
func (r rig) takeTurn() (release func()) {
	server.Lock()
	server.tb.TB, server.sources, server.finder = r.t, *r.Sources, tools.Finder{Accounts: r, Prices: r.Prices}
	return server.Unlock
}

// Find makes the rig an account.Finder. Its players are offline.
func (r rig) Find(owner, name string) (account.View, error) {
	for _, a := range r.accounts {
		if a.Key.Owner == owner && (name == "" || name == a.Name) {
			return account.View{Account: a, Now: r.Now()}, nil
		}
	}
	return account.View{}, spoke.Errorf(spoke.NotFound, "no such account has been seen")
}

// fields holds the text expected at each gjson path; "" means absent or null.
type fields map[string]string

func (r rig) want(tool, arguments string, want fields) wire.Reply {
	r.t.Helper()
	defer r.takeTurn()()
	reply := r.client.MustCall(tool, arguments, nil)
	for path, value := range want {
		if got := gjson.GetBytes(reply.Result, path).String(); got != value {
			r.t.Errorf("%s %s: %s = %s, want %s", tool, arguments, path, got, value)
		}
	}
	return reply
}

// noted is the path that counts the notes that contain text.
func noted(text string) string { return fmt.Sprintf(`notes.#(%%"*%s*")#|#`, text) }

func (r rig) wantError(tool, arguments string, code proto.Code, text string) {
	r.t.Helper()
	defer r.takeTurn()()
	if _, err := r.client.Call(r.t.Context(), tool, arguments); proto.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		r.t.Errorf("%s %s: got %s (%v), want %s with %q", tool, arguments, proto.CodeOf(err), err, code, text)
	}
}
