package volume

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"io"
)

// maxLanguage caps the language file. The game's is about half a megabyte.
const maxLanguage = 8 << 20

// Language returns the game's English texts by key, from the jar that is named or else the one
// found in serverDir. It is here because this package knows the forms that a server's jar takes.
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
