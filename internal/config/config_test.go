package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, dir, content string) string {
	t.Helper()
	path := filepath.Join(dir, ".env")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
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
		s := Settings{"OUTER": "outer"}
		if err := s.fillFromFile(write(t, t.TempDir(), content)); err != nil || s["A"] != want {
			t.Errorf("%q gives %q, %v; want %q", content, s["A"], err, want)
		}
	}
}

func TestDotenvMistakesNameTheLineButNotTheValue(t *testing.T) {
	for content, want := range map[string]string{
		"A=b\nsecret\n":                          "line 2: expected NAME=value",
		"\n\nA=\"secret\nB=c":                    "line 3: the value of A starts with a quote",
		"A=secret$UNKNOWN":                       "line 1: the value of A has a $",
		`A="secret" and more`:                    "line 1: the value of A starts with a quote",
		"A=“secret”":                             "curly quote",
		"A=secr\xe9t":                            "save the file as UTF-8",
		"B=b\nA=${B:?secret}":                    "line 2: the value of A has a ${",
		"B=b\nA=$Bsecret":                        "line 2: the value of A has a $ before",
		"A=b\n" + strings.Repeat("A=$A$A\n", 40): "grows past the limit",
		strings.Repeat("#", 2e6):                 "too large",
	} {
		err := Settings{}.fillFromFile(write(t, t.TempDir(), content))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.30q gives %v; want %q", content, err, want)
		}
	}
}

func TestReferencesShareOneLimitInAFile(t *testing.T) {
	const size = 1 << 10
	fits := "A=" + strings.Repeat("a", size) + "\n" + strings.Repeat("B=$A\n", maxDotenvBytes/size)
	if err := (Settings{}).fillFromFile(write(t, t.TempDir(), fits)); err != nil {
		t.Error(err)
	}
	err := Settings{}.fillFromFile(write(t, t.TempDir(), fits+"C=$A"))
	if err == nil || !strings.Contains(err.Error(), "the value of C grows past the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=b # c\nB='d\ne'\nC=\"${A:-f}\\n$B\"")
	f.Fuzz(func(t *testing.T, text string) {
		file := dotenv{values: Settings{}}
		for text != "" {
			used, err := file.readLine(text)
			if err != nil {
				return
			}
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
