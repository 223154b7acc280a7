package toolbox_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

func TestTheJarIsReadAgainOnlyOnReload(t *testing.T) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	language, _ := archive.Create("assets/minecraft/lang/en_us.json") // A buffer takes every write.
	_, _ = language.Write([]byte(`{"death.attack.cheese":"%1$s ate old cheese"}`))
	path := filepath.Join(t.TempDir(), "server.jar")
	if archive.Close() != nil || os.WriteFile(path, jar.Bytes(), 0o600) != nil {
		t.Fatal("cannot write the jar")
	}
	env := &toolbox.Env{
		Call: &toolbox.LocalCall{}, Paths: toolbox.Paths{Jar: path}, Log: saving.Log{Path: path + ".log"},
		KeptParser: &atomic.Pointer[gamelog.Parser]{},
	}
	expect := func(when string, want gamelog.Kind) {
		t.Helper()
		logs, err := env.Logs()
		if got := logs.Parser.Parse("[09:41:57 INFO]: Kim ate old cheese").Kind; err != nil || got != want {
			t.Errorf("%s: the line is of kind %d, %v", when, got, err)
		}
	}
	expect("at first", gamelog.Death)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect("without the jar", gamelog.Death)
	env.ReloadLogParser()
	expect("after a reload", gamelog.Other)
	if err := os.WriteFile(path, jar.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("once the jar can be read again", gamelog.Death)
}
