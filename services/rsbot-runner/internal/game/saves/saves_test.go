package saves

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

func sealed(body []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
}

// woodcutter is laid out by offset, independently of the parser's struct.
func woodcutter(version uint16, storedXP uint32) []byte {
	body := make([]byte, 150)
	binary.BigEndian.PutUint16(body, 0x2004)
	binary.BigEndian.PutUint16(body[2:], version)
	binary.BigEndian.PutUint16(body[4:], 3222)
	binary.BigEndian.PutUint16(body[6:], 3218)
	body[8] = 2
	binary.BigEndian.PutUint32(body[24:], 70_000)
	binary.BigEndian.PutUint32(body[28+8*5:], storedXP)
	return sealed(body)
}

func TestRealSavesGiveTheirExpectedValues(t *testing.T) {
	dir := testenv.Shared(t, "rs-sdk/saves")
	for _, name := range []string{"alder", "birch"} {
		var expected struct {
			X, Z, Plane, TotalLevel int
			PlaytimeTicks           int64
			Skills                  []struct {
				Name      string
				XP        int64
				BaseLevel int
			}
		}
		data, err := os.ReadFile(filepath.Join(dir, name+".expected.json"))
		if err := errors.Join(err, json.Unmarshal(data, &expected)); err != nil {
			t.Fatal(err)
		}
		want := Save{X: expected.X, Z: expected.Z, Floor: expected.Plane, Playtime: expected.PlaytimeTicks}
		for _, skill := range expected.Skills {
			if !strings.HasPrefix(skill.Name, "Stat") {
				want.Skills = append(want.Skills, avatar.Skill{Name: skill.Name, Level: skill.BaseLevel, XP: skill.XP})
			}
		}
		got, err := Read(dir, name)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %+v, %v\nwant %+v", name, got, err, want)
		}
		total := 0
		for _, skill := range got.Skills {
			total += skill.Level
		}
		if total != expected.TotalLevel {
			t.Errorf("%s has total level %d, want %d", name, total, expected.TotalLevel)
		}
	}
}

func TestEveryKnownVersionIsRead(t *testing.T) {
	for version := uint16(2); version <= 10; version++ {
		save, err := Parse(woodcutter(version, 11_329))
		if err != nil {
			t.Fatalf("version %d: %v", version, err)
		}
		want := avatar.Skill{Name: "Woodcutting", Level: 11, XP: 1132}
		if save.X != 3222 || save.Z != 3218 || save.Floor != 2 || save.Playtime != 70_000 || len(save.Skills) != 19 || save.Skills[8] != want {
			t.Errorf("version %d: %+v", version, save)
		}
	}
}

func TestBadSavesAreRefused(t *testing.T) {
	good := woodcutter(7, 100)
	forked := woodcutter(8, 0)[:150]
	for skill := range 21 {
		forked[28+skill*5+4] = 1 // This is its level.
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"newer":       {woodcutter(11, 0), ErrVersion},
		"a fork's":    {sealed(slices.Insert(forked, 28, 21)), ErrVersion},
		"older":       {woodcutter(1, 0), ErrVersion},
		"not a save":  {sealed(make([]byte, 200)), ErrDamaged},
		"too much XP": {woodcutter(7, 2_000_000_010), ErrDamaged},
		"too large":   {sealed(append(slices.Clone(good), make([]byte, MaxBytes)...)), ErrDamaged},
	} {
		if _, err := Parse(c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	for i := range good {
		if _, err := Parse(good[:i]); !errors.Is(err, ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		if _, err := Parse(flipped); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
	}
}

func TestLevelsFollowTheCurveOfRSSDK(t *testing.T) {
	for level, xp := range map[int]int64{2: 80, 10: 980, 11: 1132, 50: 32_619, 99: 998_458} {
		if below, at := Level(xp-1), Level(xp); below != level-1 || at != level {
			t.Errorf("around %d XP the levels are %d and %d, want %d and %d", xp, below, at, level-1, level)
		}
	}
	if low, high := Level(0), Level(maxXP); low != 1 || high != 99 {
		t.Errorf("levels run from %d to %d", low, high)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(woodcutter(7, 11_329))
	f.Fuzz(func(t *testing.T, data []byte) {
		// Sealing lets the fuzzer get past the checksum.
		for _, input := range [][]byte{data, sealed(data)} {
			save, _ := Parse(input)
			for _, skill := range save.Skills {
				if skill.Level < 1 || skill.Level > 99 || skill.XP < 0 || skill.XP > maxXP {
					t.Fatalf("impossible skill %+v", skill)
				}
			}
		}
	})
}
