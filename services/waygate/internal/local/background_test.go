package local

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestLastWordsAreTheWholeErrorOfThisStart(t *testing.T) {
	const earlier = "waygate: an earlier start's error\n"
	path := filepath.Join(t.TempDir(), "log")
	for own, want := range map[string]string{
		"waygate: no port\n":                         "no port",
		"time=1 msg=a\nwaygate: no port\nfree one\n": "no port\nfree one",
		"waygate: no port\ntime=2 msg=late\n":        "no port",
		"waygate: no port\n" + `{"time":2}` + "\n":   "no port",
		"time=1 msg=\"waygate: quoted\"\n":           "killed; see " + path,
		"":                                           "killed; see " + path,
	} {
		must(t, os.WriteFile(path, []byte(earlier+own), 0o600))
		b := background{logPath: path, logFrom: int64(len(earlier)), err: errors.New("killed")}
		if got := b.exitMessage(); got != want {
			t.Errorf("%q gives %q, want %q", own, got, want)
		}
	}
}
