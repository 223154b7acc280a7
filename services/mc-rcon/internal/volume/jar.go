package volume

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// maxBundledJar caps the jar inside a bundler, which is held in memory. The game's is about 20 MiB.
const maxBundledJar = 256 << 20

// findJar returns the server's jar, or "". It prefers the one that the launcher unpacked for
// the world's version, then the newest that it unpacked, then server.jar.
func findJar(serverDir, version string) string {
	if serverDir == "" {
		return ""
	}
	for _, pattern := range []string{path.Join("versions", version, "*.jar"), "versions/*/*.jar", "server.jar"} {
		names, _ := fs.Glob(os.DirFS(serverDir), pattern) // A malformed pattern matches nothing.
		var newest string
		var newestTime time.Time
		for _, name := range names {
			jar := filepath.Join(serverDir, name)
			if info, err := os.Stat(jar); err == nil && info.ModTime().After(newestTime) {
				newest, newestTime = jar, info.ModTime()
			}
		}
		if newest != "" {
			return newest
		}
	}
	return ""
}

func (l *Library) addJar(name string) error {
	file, err := zip.OpenReader(name)
	if err != nil {
		return err
	}
	l.open = append(l.open, file)
	jar, err := unbundle(&file.Reader)
	if err != nil {
		return err
	}
	if _, err := fs.Stat(jar, "data/minecraft"); err != nil {
		return errors.New("it holds no game data; use the jar in the server's versions folder, or the vanilla server jar")
	}
	l.addPack(jar, SourceJar)
	return nil
}

// unbundle returns the game's real jar. From 1.18 server.jar is a launcher that contains it;
// any other jar is returned as it is.
func unbundle(jar *zip.Reader) (*zip.Reader, error) {
	bundled, _ := fs.Glob(jar, "META-INF/versions/*/*.jar") // The pattern is well formed.
	if len(bundled) == 0 {
		return jar, nil
	}
	file, err := jar.Open(bundled[0])
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if size := info.Size(); size < 0 || size > maxBundledJar {
		return nil, fmt.Errorf("the jar inside it is larger than %d MiB; use the jar in the server's versions folder", maxBundledJar>>20)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}

// maxLanguage caps the language file. The game's is about half a megabyte.
const maxLanguage = 8 << 20

// Language returns the game's English texts by key, from the jar that is named or else the one
// found in serverDir.
func Language(jar, serverDir string) (texts map[string]string, _ error) {
	file, err := zip.OpenReader(cmp.Or(jar, findJar(serverDir, "")))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	game, err := unbundle(&file.Reader)
	if err != nil {
		return nil, err
	}
	language, err := game.Open("assets/minecraft/lang/en_us.json")
	if err != nil {
		return nil, err
	}
	defer language.Close()
	err = json.NewDecoder(io.LimitReader(language, maxLanguage)).Decode(&texts)
	return texts, err
}
