// Package saves reads the files in which rs-sdk's engine saves each character. The hiscores come from them.
package saves

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// MaxBytes is the size of the largest save. One with a full bank is a few kilobytes.
const MaxBytes = 1 << 20

// Parse and Read wrap these errors.
var (
	// ErrDamaged can be temporary, because the engine does not write saves atomically.
	ErrDamaged = errors.New("the save is damaged, or still being written")
	ErrVersion = errors.New("the save has a version that this Waygate cannot read")
)

const (
	magic         = 0x2004
	oldestVersion = 2
	newestVersion = 10
	storedPerXP   = 10
)

// skillNames is in the order of the file. The game does not use the two without a name.
var skillNames = [...]string{
	"Attack", "Defence", "Strength", "Hitpoints", "Ranged", "Prayer", "Magic",
	"Cooking", "Woodcutting", "Fletching", "Fishing", "Firemaking", "Crafting", "Smithing",
	"Mining", "Herblore", "Agility", "Thieving", "", "", "Runecraft",
}

// SkillNames returns the skills that the game uses, in a save's order.
func SkillNames() []string {
	return slices.DeleteFunc(slices.Clone(skillNames[:]), func(name string) bool { return name == "" })
}

// header is how a save begins, in every version from the oldest to the newest.
type header struct {
	Magic, Version uint16
	X, Z           uint16
	Floor          uint8
	Appearance     [13]byte
	RunEnergy      uint16
	Playtime       uint32
	Skills         [len(skillNames)]struct {
		StoredXP uint32
		// CurrentLevel drops with damage, so levels come from XP instead.
		CurrentLevel uint8
	}
}

// Save is a character as the engine last stored it.
type Save struct {
	X, Z, Floor int
	// Playtime is in game ticks.
	Playtime int64
	// Skills leaves out the two that the game does not use.
	Skills []avatar.Skill
}

// Parse decodes a save and verifies its checksum.
func Parse(data []byte) (Save, error) {
	if len(data) > MaxBytes {
		return Save{}, fmt.Errorf("%w: it is larger than %d bytes", ErrDamaged, MaxBytes)
	}
	body := data[:max(0, len(data)-crc32.Size)]
	var h header
	if _, err := binary.Decode(body, binary.BigEndian, &h); err != nil {
		return Save{}, fmt.Errorf("%w: it ends after %d bytes", ErrDamaged, len(data))
	}
	switch {
	case h.Magic != magic:
		return Save{}, fmt.Errorf("%w: it does not begin as a save does", ErrDamaged)
	case h.Version < oldestVersion || h.Version > newestVersion:
		return Save{}, fmt.Errorf("%w: %d, where %d to %d are known; update Waygate",
			ErrVersion, h.Version, oldestVersion, newestVersion)
	case crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(data[len(body):]):
		return Save{}, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}

	save := Save{X: int(h.X), Z: int(h.Z), Floor: int(h.Floor), Playtime: int64(h.Playtime)}
	for i, name := range skillNames {
		if name == "" {
			// An unused skill with XP reveals a fork of the engine. Its own version 8 has a count
			// before the skills, which shifts a level's byte into this field.
			if h.Version >= 8 && h.Skills[i].StoredXP != 0 {
				return Save{}, fmt.Errorf("%w: %d, in a layout that is not rs-sdk's", ErrVersion, h.Version)
			}
			continue
		}
		xp := int64(h.Skills[i].StoredXP / storedPerXP)
		if xp > maxXP {
			return Save{}, fmt.Errorf("%w: it has more %s XP than the game allows", ErrDamaged, name)
		}
		save.Skills = append(save.Skills, avatar.Skill{Name: name, Level: Level(xp), XP: xp})
	}
	return save, nil
}

// foldedName matches the names under which the engine files its saves.
var foldedName = regexp.MustCompile(`^[a-z0-9_]{1,12}$`)

// Read parses the save of the character called name, in the folder dir. The
// error wraps fs.ErrNotExist until the character has been saved once.
func Read(dir, name string) (Save, error) {
	if !foldedName.MatchString(name) {
		return Save{}, fmt.Errorf("%q is not a character's name: use 1 to 12 lower-case letters and digits", name)
	}
	path := filepath.Join(dir, name+".sav")
	data, err := readRegular(path)
	if err != nil {
		return Save{}, err
	}
	save, err := Parse(data)
	if err != nil {
		return Save{}, fmt.Errorf("%s: %w", path, err)
	}
	return save, nil
}

// readRegular reads a regular file. It follows no link and waits on no pipe, even one that is swapped in between
// the check and the opening.
func readRegular(path string) ([]byte, error) {
	seen, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		return nil, fmt.Errorf("%s: %w: it was replaced", path, ErrDamaged)
	}
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

const (
	maxLevel = 99
	maxXP    = 200_000_000
)

// thresholds holds the XP for levels 2 to 99. rs-sdk's curve is flatter than
// RuneScape's: its steps double every ten levels, not every seven.
var thresholds = func() (xp []int64) {
	var points int64
	for level := 1.0; level < maxLevel; level++ {
		points += int64(level + 300*math.Pow(2, level/10))
		xp = append(xp, points/4)
	}
	return xp
}()

// Level returns the level that xp earns on rs-sdk's curve, from 1 to 99.
func Level(xp int64) int {
	passed, exactly := slices.BinarySearch(thresholds, xp)
	if exactly {
		passed++
	}
	return 1 + passed
}
