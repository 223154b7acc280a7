package runelite

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// saveInterval is a little less than the time between two of RuneLite's saves.
const saveInterval = 4 * time.Minute

var errCutShort = errors.New("it has lost its end, or entries that RuneLite never deletes, so it looks half written")

// profileFile follows the profile file, and holds its last good copy.
type profileFile struct {
	file
	savedAt  time.Time // It is zero until a copy has been read.
	profiles []*profile
	// unidentified means that the file has settings, and no profile with an account hash and a type.
	unidentified bool

	keys  map[string]bool // It has a digest of each key of that copy, and is true for the permanent ones.
	cutAt time.Time       // It is when the file began to look cut short.
}

// poll returns the readings of every profile, if the file has changed.
func (f *profileFile) poll(m *folderMemory) (readings []Reading) {
	watched := !f.savedAt.IsZero()
	before := f.profiles
	if !f.load(func(text []byte, modified time.Time) error { return f.parse(m, string(text), modified) }) {
		return nil
	}
	remembered := maps.Clone(m.Profiles)
	for _, p := range f.profiles {
		m.date(p, f.savedAt, watched)
	}
	retireLeagues(f.profiles)
	shareNames(f.profiles)
	for _, p := range f.profiles {
		if !p.Valid() || !p.played() {
			continue
		}
		// A character that appears under a name which another had is that name's holder from then on.
		took := remembered[p.character] == nil && slices.ContainsFunc(slices.Concat(before, f.profiles), func(other *profile) bool {
			return remembered[other.character] != nil && other.Mode == p.Mode && foldName(other.Name) == foldName(p.Name)
		})
		identity := newPart(plugin.PartProfile, plugin.Profile{Character: p.character, Name: p.Name})
		identity.at = times.Later(p.active, m.changedAt(p.character, identity, f.savedAt, took))
		for _, part := range append([]part{identity}, p.parts...) {
			source := plugin.SourceRuneLite
			if part.name == plugin.PartBank {
				source = plugin.SourceQuestHelper
			}
			readings = append(readings, part.reading(p.Identity, p.character, source))
		}
	}
	m.forgetAbsent(f.profiles)
	return readings
}

func (f *profileFile) parse(m *folderMemory, text string, modified time.Time) error {
	all, err := parseSettings(text)
	if err != nil {
		return err
	}
	keys, terminated := keysOf(all), strings.HasSuffix(text, "\n")
	if !terminated && len(text) < m.WholeSize-1 || f.onlyLost(keys) {
		if f.cutAt.IsZero() {
			f.cutAt = modified
		}
		// A file that looks cut short is refused for one save interval. If a later save still lacks
		// the entries, they were deleted on purpose.
		if modified.Sub(f.cutAt) < saveInterval {
			return errCutShort
		}
	}
	if m.WholeSize = 0; terminated {
		m.WholeSize = len(text)
	}
	f.keys, f.cutAt = keys, time.Time{}
	f.savedAt, f.profiles = modified, profilesOf(all)
	f.unidentified = len(all) > 0 && len(f.profiles) == 0
	return nil
}

// keysOf returns a digest of each key, and whether RuneLite keeps that key for good.
func keysOf(all map[string]settings) map[string]bool {
	keys := map[string]bool{}
	for id, s := range all {
		for group, values := range s {
			for name := range values {
				keys[digest(id, group, name)] = group == "rsprofile" || group == "killcount" || group == "personalbest"
			}
		}
	}
	return keys
}

// onlyLost reports whether keys lacks a permanent key of the last good copy, and has no new one.
func (f *profileFile) onlyLost(keys map[string]bool) bool {
	for key := range keys {
		if _, had := f.keys[key]; !had {
			return false
		}
	}
	for key, permanent := range f.keys {
		if _, has := keys[key]; permanent && !has {
			return true
		}
	}
	return false
}

// named returns the profiles of current game modes that have a folded name.
func (f *profileFile) named(name string) []*profile {
	return slices.DeleteFunc(slices.Clone(f.profiles), func(p *profile) bool {
		return !p.Valid() || foldName(p.Name) != name || !p.played() && p.touched.IsZero()
	})
}

// describe adds what the file holds, and what is wrong with it, to a status.
func (f *profileFile) describe(s *Status) {
	if err := f.problem(); err != nil {
		s.cannotRead(plugin.SourceRuneLite, fmt.Sprintf("%s: %v", profilePath, err))
	}
	if f.unidentified {
		s.cannotRead(plugin.SourceRuneLite, profilePath+": no profile has an accountHash and a type that can be read")
	}
	for _, p := range f.profiles {
		switch {
		case p.Mode == "":
			s.FinishedEvents++
		case !p.played():
		case !p.Valid():
			s.LeftOut = append(s.LeftOut, "RuneLite has a profile without a valid name; log in to that account once")
		default:
			s.found(plugin.SourceRuneLite, p.Identity)
			if p.has(plugin.PartBank) {
				s.found(plugin.SourceQuestHelper, p.Identity)
			}
			if len(p.unreadable) > 0 {
				s.cannotRead(plugin.SourceRuneLite, fmt.Sprintf("%s: some values of %s cannot be read, in %s", profilePath, p.Label(), strings.Join(p.unreadable, ", ")))
			}
		}
	}
}
