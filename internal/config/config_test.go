package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, dir, content string) {
	t.Helper()
	path := filepath.Join(dir, ".env")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// load runs Load in a working folder with this .env, and a data folder with that one.
func load(t *testing.T, here, there string) (Settings, error) {
	t.Helper()
	work, data := t.TempDir(), t.TempDir()
	t.Chdir(work)
	for _, name := range known {
		t.Setenv(name, "")
	}
	t.Setenv("WAYGATE_DATA", data)
	t.Setenv("OUTER", "outer")
	write(t, work, here)
	write(t, data, there)
	return Load()
}

func TestEnvironmentBeatsWorkingFolderBeatsDataFolder(t *testing.T) {
	work, data := t.TempDir(), t.TempDir()
	t.Chdir(work)
	t.Setenv("WAYGATE_DATA", "")
	t.Setenv("WG_A", "environment")
	t.Setenv("WG_B", "")
	write(t, work, "WAYGATE_DATA='"+data+"'\nWG_A=work\nWG_B=work\n")
	write(t, data, "WG_A=data\nWG_B=data\nWG_C=data\n")
	s, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if got := s["WG_A"] + " " + s["WG_B"] + " " + s["WG_C"]; got != "environment work data" || s.DataDir() != data {
		t.Errorf("got %q in %s", got, s.DataDir())
	}
}

func TestDotenvAsPeopleSaveIt(t *testing.T) {
	for content, want := range map[string]string{
		"A=b":                            "b",
		"\ufeffA=b\r\n":                  "b",
		"\xff\xfeA\x00=\x00b\x00":        "b",
		"# note\r\n\r\nexport A = b  \r": "b",
		"A=b # note":                     "b",
		"A\u00a0=\u00a0'b'\u00a0# note":  "b",
		"A= # note":                      "",
		"A=two words":                    "two words",
		`A="ai "`:                        "ai ",
		"A=\"one\ntwo\"\nB=c":            "one\ntwo",
		`A="one\ntwo"`:                   "one\ntwo",
		`A=C:\new\table`:                 `C:\new\table`,
		`A="C:\new folder\Bob's\"`:       `C:\new folder\Bob's\`,
		`A="\\nas\games"`:                `\\nas\games`,
		`A='pa$WORD'`:                    `pa$WORD`,
		`A='a\$B'`:                       `a\$B`,
		`A=pa$word`:                      `pa$word`,
		`A=pa\$WORD`:                     `pa$WORD`,
		`A="pa\$WORD"`:                   `pa$WORD`,
		`A=p#ss`:                         `p#ss`,
		`A=#pass`:                        `#pass`,
		"A=b # port # of the server":     "b",
		"A='b' # Bob's":                  "b",
		`A="say \"hi\""`:                 `say "hi"`,
		`A="pa\ss"`:                      `pa\ss`,
		`A="servers\world"`:              `servers\world`,
		"A='C:\\mc\\'\nB='c'":            `C:\mc\`,
		`A='it\'s'`:                      "it's",
		"b=x\nA=${b}":                    "x",
		"A=${OUTER:-x}/${UNKNOWN:-y}":    "outer/y",
		"B=x\nA=${B}/$OUTER":             "x/outer",
	} {
		if s, err := load(t, content, ""); err != nil || s["A"] != want {
			t.Errorf("%q gives %q, %v; want %q", content, s["A"], err, want)
		}
	}
}

func TestDotenvMistakesNameTheLineButNotTheValue(t *testing.T) {
	for content, want := range map[string]string{
		"A=b\nMC_NAME secret\n":                "line 2: expected MC_NAME=value",
		"MC_NAME: secret":                      "line 1: expected MC_NAME=value",
		"set MC_NAME=secret":                   "line 1: expected MC_NAME=value",
		`$env:MC_NAME = "secret"`:              "line 1: expected MC_NAME=value",
		"\n\nMC_NAME=\"secret\nB=c":            "line 3: the value of MC_NAME starts with a quote",
		"B='\n'\nMC_NAME=secret$UNKNOWN":       "line 3: the value of MC_NAME has a $",
		`MC_NAME="secret" and more`:            "line 1: the value of MC_NAME starts with a quote",
		"MC_NAME=“secret”":                     "curly quote",
		"MC_NAME=secr\xe9t":                    "save the file as UTF-8",
		"B=b\nMC_NAME=${B:?secret}":            "line 2: the value of MC_NAME has a ${",
		"B=b\nMC_NAME=$Bsecret":                "line 2: the value of MC_NAME has a $ before",
		"B=b\nB=$C\nMC_NAME=${B:-secret}":      "line 3: the value of MC_NAME refers to line 2",
		"RSSDK_DIR=/x\nDATABASE_URL=$SECRET":   "line 2: the value of DATABASE_URL has a $",
		"A=b\nM\x00C\x00_\x00D\x00I\x00R\x00=": "line 2: the line of MC_DIR is not UTF-8",
		strings.Repeat("#", 2e6):               "too large",
	} {
		_, errHere := load(t, content, "")
		_, errThere := load(t, "", content)
		for _, err := range []error{errHere, errThere} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%.30q gives %v; want %q", content, err, want)
			}
		}
	}
}

func TestLinesOfOtherProgramsDoNotMatter(t *testing.T) {
	for _, foreign := range []string{
		"REDIS_URL=redis://${REDIS_HOST}",
		"DATABASE_URL=postgres://${DB_USER}@db/app",
		"DISCORD_CLIENT_SECRET=a$B1",
		"TZ=${TZ:?set it}",
		"NOW=$(date +%s)\nif [ -f x ]; then\n  source x\nfi",
		"[section]\nkey: value\nmy-key=1\nBARE\n; MC_NAME: no\n// MC_NAME=no",
		"TITLE=caf\xe9\n\xff\x00\x01",
		`A="never closed`,
		"A='never closed",
		`A="closed" and more`,
		"A=“curly”",
		"KEY=\"-----BEGIN $KEY\nMC_NAME=inside\nMC_DIR \n-----END\"",
		"A=b\n" + strings.Repeat("A=$A$A\n", 40),
	} {
		const own = "BASE=/srv\nMC_DIR=\"${BASE}/mc\"\n"
		for _, files := range [][2]string{{foreign + "\n" + own, ""}, {own + foreign, ""}, {foreign + "\nBASE=/other", own}} {
			if s, err := load(t, files[0], files[1]); err != nil || s["MC_DIR"] != "/srv/mc" || s["MC_NAME"] != "" {
				t.Errorf("%.60q gives %q and %q, %v", files, s["MC_DIR"], s["MC_NAME"], err)
			}
		}
	}
}

func TestAMistakeThatIsOverriddenDoesNotMatter(t *testing.T) {
	s, err := load(t, "WAYGATE_DATA=$NOWHERE\nMC_NAME=$UNKNOWN\nMC_NAME=a\nBASE=/srv", "MC_NAME=$UNKNOWN\nMC_DIR=$BASE/$MC_NAME")
	if err != nil || s["MC_DIR"] != "/srv/a" {
		t.Errorf("got %q, %v", s["MC_DIR"], err)
	}
}

func TestReferencesShareOneLimitInAFile(t *testing.T) {
	const size = 1 << 10
	fits := "A=" + strings.Repeat("a", size) + "\n" + strings.Repeat("MC_DIR=$A\n", maxDotenvBytes/size)
	if _, err := load(t, fits, ""); err != nil {
		t.Error(err)
	}
	if _, err := load(t, fits+"MC_NAME=$A", ""); err == nil || !strings.Contains(err.Error(), "the value of MC_NAME grows past the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=b # c\nB='d\ne'\nC=\"${A:-f}\\n$B\"\nset MC_DIR=x")
	f.Fuzz(func(t *testing.T, text string) {
		var file dotenv
		file.parse("")
		for text != "" {
			_, used, _ := file.readLine(text)
			if used == 0 {
				t.Fatalf("no progress at %q", text)
			}
			text = text[used:]
		}
	})
}

func TestParseNamesTheSetting(t *testing.T) {
	var into struct {
		Port int    `env:"RCON_PORT" envDefault:"25575"`
		Home string `env:"PATH"`
	}
	if err := (Settings{"RCON_PORT": ""}).Parse(&into); err != nil || into.Port != 25575 || into.Home != "" {
		t.Errorf("defaults: %+v, %v", into, err)
	}
	err := Settings{"RCON_PORT": "many"}.Parse(&into)
	if want := `setting RCON_PORT="many" is not valid: use a whole number`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAnInvalidURLShowsNoPassword(t *testing.T) {
	_, err := Settings{"WAYGATE_PUBLIC_URL": "https://ada:hunter2@example.org"}.PublicURL()
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "WAYGATE_PUBLIC_URL") {
		t.Errorf("got %v", err)
	}
}
