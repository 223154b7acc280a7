package runelite

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// rig is a simulated folder and its follower.
type rig struct {
	osrs.Folder
	*Follower
	tb    testing.TB
	state string
}

func newRig(tb testing.TB) *rig {
	r := &rig{tb: tb, Folder: osrs.Folder(tb.TempDir()), state: filepath.Join(tb.TempDir(), "state")}
	r.restart()
	return r
}

func withSamples(tb testing.TB, edit func(name, text string) string) *rig {
	r := newRig(tb)
	r.must(r.CopySamples(testenv.Shared(tb, "osrs/runelite"), edit))
	return r
}

func unedited(_, text string) string { return text }

func (r *rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) restart() {
	if r.Follower != nil {
		r.must(r.Save())
	}
	var err error
	r.Follower, err = Open([]string{string(r.Folder)}, r.state)
	r.must(err)
}

// readings holds readings by "account source part".
type readings map[string]Reading

// read polls until every file has settled.
func (r *rig) read() readings {
	r.tb.Helper()
	all := readings{}
	for range maxAttempts {
		for _, reading := range r.Poll() {
			if _, _, err := plugin.Decode(reading.Part, reading.Body); err != nil {
				r.tb.Errorf("osrs-state would refuse %s: %v", reading.Part, err)
			}
			all[strings.Join([]string{reading.Label(), string(reading.Source), string(reading.Part)}, " ")] = reading
		}
	}
	return all
}

// has takes a key, and pairs of a path and its value.
func (all readings) has(tb testing.TB, key string, pairs ...string) {
	tb.Helper()
	if all[key].Body == nil {
		tb.Errorf("there is no reading of %s", key)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.GetBytes(all[key].Body, pairs[i]).String(); got != pairs[i+1] {
			tb.Errorf("%s: %s = %q, want %q", key, pairs[i], got, pairs[i+1])
		}
	}
}

// lacks fails if a reading's key starts with prefix.
func (all readings) lacks(tb testing.TB, prefix string) {
	tb.Helper()
	for key := range all {
		if strings.HasPrefix(key, prefix) {
			tb.Errorf("there is a reading of %s", key)
		}
	}
}

func (r *rig) says(text string) {
	r.tb.Helper()
	s := r.Status()
	if all := strings.Join(append(s.Problems, s.LeftOut...), "\n"); !strings.Contains(all, text) || text == "" && all != "" {
		r.tb.Errorf("want %q in the status: %q", text, all)
	}
}

func profileOf(hash int64, kind, name string, pairs ...string) osrs.Profile {
	p := osrs.Profile{Hash: hash, Type: kind, Name: name, Values: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		p.Values[pairs[i]] = pairs[i+1]
	}
	return p
}

// login returns Zezima on a world, with every skill at one level and the bank open.
func login(world, level int, worldTypes ...string) osrs.Login {
	p := osrs.NewPlayer("Zezima")
	for skill := range p.XP {
		p.XP[skill] = osrs.XPFor(level)
	}
	now := time.Now()
	return osrs.Login{Player: p, World: world, WorldTypes: worldTypes, At: now, BankSeenAt: now}
}
