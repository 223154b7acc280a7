package world

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const mcRegionExtension = ".mcr"

// otherFormats names the ways of storing chunks, other than the game's Anvil
// files, by the extension of their files.
var otherFormats = map[string]string{
	".linear":         "Linear",
	".b_linear":       "Buffered Linear",
	".pump":           "Pumpkin",
	".slime":          "Slime",
	".3dr":            "Cubic Chunks",
	".ldb":            "LevelDB (Bedrock Edition)",
	mcRegionExtension: "McRegion (before Minecraft 1.2)",
}

// chunkFolders are where a dimension keeps chunks, in any format.
var chunkFolders = []string{TerrainFolder, EntitiesFolder, POIFolder, "region3d", "db"}

// checkAnvil fails if any of a dimension's folders holds chunks in another format than Anvil.
// It fails even if there are Anvil files too: converters leave the old files behind, so those
// may be out of date.
func checkAnvil(dirs ...string) error {
	for _, dir := range dirs {
		for _, folder := range chunkFolders {
			if err := checkFormat(filepath.Join(dir, folder)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFormat fails if a folder holds a file in one of the otherFormats.
func checkFormat(dir string) error {
	files, _ := os.ReadDir(dir) // A scan reports a folder that cannot be read.
	// The game keeps the McRegion files of a world that it has converted to Anvil.
	converted := slices.ContainsFunc(files, func(file fs.DirEntry) bool { return strings.HasSuffix(file.Name(), ".mca") })
	for _, file := range files {
		extension := filepath.Ext(file.Name())
		if format := otherFormats[extension]; format != "" && (extension != mcRegionExtension || !converted) {
			return fmt.Errorf("This world stores chunks in the %s format (%s), and Waygate reads only Anvil (.mca) files. "+
				"Convert the world, or move the %s files out of it if the server does not use them.", format, filepath.Join(dir, file.Name()), extension)
		}
	}
	return nil
}
