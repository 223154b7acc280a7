package osrs

import (
	"os"
	"path/filepath"
	"strings"
)

// CopySamples fills the folder with the sample files in dir, under their real names. Edit can change each file's
// text, and is given the file's name within the folder.
func (f Folder) CopySamples(dir string, edit func(name, text string) string) error {
	samples, err := filepath.Glob(filepath.Join(dir, "character-exporter/Sample-Iron/*.json"))
	if err != nil {
		return err
	}
	places := map[string]string{
		filepath.Join(dir, "rsprofile.properties"):                   ProfilePath,
		filepath.Join(dir, "account-data-exporter/Sample-Iron.json"): "account-data-exporter/Sample Iron.json",
	}
	for _, sample := range samples {
		places[sample] = "character-exporter/Sample Iron/" + filepath.Base(sample)
	}
	for sample, name := range places {
		text, err := os.ReadFile(sample)
		if err != nil {
			return err
		}
		if err := f.Write(name, []byte(edit(name, strings.ReplaceAll(string(text), "\r\n", "\n")))); err != nil {
			return err
		}
	}
	return nil
}
