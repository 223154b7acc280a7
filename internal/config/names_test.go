package config

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
)

// sources returns the text of the files under the named paths that have a suffix, tests aside.
func sources(t *testing.T, suffix string, names ...string) string {
	var all strings.Builder
	for _, name := range names {
		err := filepath.WalkDir(filepath.Join(testenv.Root(t), name), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, suffix) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := os.ReadFile(path)
			all.Write(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all.String()
}

// words returns the set of the words in text, where a word may have underscores.
func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		set[word] = true
	}
	return set
}

func TestEverySettingIsKnownAndDocumented(t *testing.T) {
	code, compose := sources(t, ".go", "services", "internal", "pkg"), sources(t, ".yml", "docker-compose.yml", "deploy/compose")
	// One pattern omits the S of Settings, because a pattern that begins with a class is slow.
	for pattern, text := range map[string]string{`env:"(\w+)`: code, `ettings\["(\w+)"\]`: code, `[^$]\$\{([A-Z_]+)`: compose} {
		found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
		if len(found) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, match := range found {
			// These are not the user's to put in a file.
			if name := match[1]; !slices.Contains(known, name) && !slices.Contains([]string{"WAYGATE_COMPOSE", "PATH", "HOME", "USERPROFILE", "XDG_DATA_HOME"}, name) {
				t.Errorf("add %s to the list in names.go", name)
			}
		}
	}
	inDocs, inCompose := words(sources(t, ".md", "docs")), words(compose)
	for _, name := range known {
		if strings.HasPrefix(name, "COMPOSE_") {
			continue // Docker's own
		}
		inCode := strings.Contains(code, `"`+name+`"`)
		if !inCode && !inCompose[name] {
			t.Errorf("nothing reads %s", name)
		}
		if inCode && !inDocs[name] {
			t.Errorf("no page of docs/ names %s", name)
		}
	}
}

func TestStraysComeWithTheNearestSetting(t *testing.T) {
	work, data := t.TempDir(), t.TempDir()
	t.Chdir(work)
	clearEnvironment(t)
	here, there := filepath.Join(work, ".env"), filepath.Join(data, ".env")
	for path, text := range map[string]string{
		here:  "MC_DIR=a\nMC_DRI=a\nmc_name=b\nRCON_PASSWD=\nEULA=true\nLOG_LEVEL=debug\nPORT_OF_ANOTHER_PROGRAM=1\n",
		there: "ANTROPIC_API_KEY=${WAYGATE_DATA}\nWAYGATE_HOST=x\n",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []Stray{
		{here, "LOG_LEVEL", "WAYGATE_LOG_LEVEL"}, {here, "MC_DRI", "MC_DIR"}, {here, "PORT_OF_ANOTHER_PROGRAM", ""},
		{here, "RCON_PASSWD", "RCON_PASSWORD"}, {here, "mc_name", "MC_NAME"},
		{there, "ANTROPIC_API_KEY", "ANTHROPIC_API_KEY"}, {there, "WAYGATE_HOST", "WAYGATE_HOSTS"},
	}
	if diff := cmp.Diff(want, Settings{"WAYGATE_DATA": data}.Strays()); diff != "" {
		t.Error(diff)
	}
	if got := (Settings{"WAYGATE_DATA": work}).Strays(); len(got) != 5 {
		t.Errorf("a file that is both gives %v", got)
	}
}

func clearEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, "") // restores it after the test
			os.Unsetenv(name)
		}
	}
}

func TestNearMissesLeaveOutOtherProgramsVariables(t *testing.T) {
	misses := map[string]string{
		"AI_CHAT_ENABLE": "AI_CHAT_ENABLED", "ANTROPIC_API_KEY": "ANTHROPIC_API_KEY", "RCON_PASS": "RCON_PASSWORD",
		"ROCN_PORT": "RCON_PORT", "MCDIR": "MC_DIR", "mc_dir": "MC_DIR", "WAYGATE_MC_DIR": "MC_DIR", "WAYGATE_ADDRESS": "WAYGATE_ADDR",
	}
	others := strings.Fields(`LC_NAME API_TIMEOUT API_PREFIX CI_TIMEOUT WORK_DIR SDK_DIR MC_SID MC_TMPDIR LOG_LEVEL PORT TOKEN
		DATABASE_URI DISCORD_CLIENT_KEY ANTHROPIC_MODEL ANTHROPIC_API_URL AI_AGENT REDIS_URL WAYGATE_COMPOSE WAYGATE_SERVICE_HOST MC_DIR`)
	for _, inFile := range []bool{false, true} {
		work := t.TempDir()
		t.Chdir(work)
		clearEnvironment(t)
		var text strings.Builder
		for _, name := range slices.AppendSeq(others, maps.Keys(misses)) {
			if inFile {
				text.WriteString(name + "=$UNKNOWN\n")
			} else {
				t.Setenv(name, "0")
			}
		}
		write(t, work, text.String())
		got := map[string]string{}
		for _, stray := range (Settings{"WAYGATE_DATA": work}).NearMisses() {
			if got[stray.Name] = stray.Nearest; inFile == (stray.Source == Environment) {
				t.Errorf("%s is said to be in %s", stray.Name, stray.Source)
			}
		}
		if diff := cmp.Diff(misses, got); diff != "" {
			t.Error(diff)
		}
	}
}
