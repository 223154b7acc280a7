package runelite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	memoryVersion = 1
	// maxRemembered is how many profiles, and how many names, a folder's memory keeps after they have left the folder.
	maxRemembered = 200
	// maxExportedBanks is more than two exporters can show between two of RuneLite's saves.
	maxExportedBanks = 500
)

// memory is what the link remembers of the files between its runs. It holds digests, times and XP, and no value from
// the profile file.
type memory struct {
	Version int                      `json:"v"`
	Folders map[string]*folderMemory `json:"folders"` // The key is a digest of the path.
}

// folderMemory is what is remembered of one folder.
type folderMemory struct {
	Profiles   map[string]*profileMemory `json:"profiles"`   // The key is the character's id.
	Characters map[string][]*character   `json:"characters"` // The key is the folded name.
	Streaks    map[string]*streak        `json:"streaks"`    // The key is from streakKey.
	// WholeSize is the size of the profile file's last good copy, if that ended with a complete line, as RuneLite's do.
	WholeSize int `json:"wholeSize,omitzero"`

	// changed is true if something must be saved at once. A gain of XP does not set it, and is
	// saved when the link stops.
	changed bool
	// exportedBanks has the latest banks that the exporters have shown in this run, oldest first.
	exportedBanks []exportedBank
}

// exportedBank is what a character's bank held, and when an exporter first showed that.
type exportedBank struct {
	character, holdings string
	at                  time.Time
}

// sawBank notes a bank that an exporter has shown.
func (m *folderMemory) sawBank(character string, bank part) {
	if n := len(m.exportedBanks); n > 0 && m.exportedBanks[n-1].character == character && m.exportedBanks[n-1].holdings == bank.holdings {
		return
	}
	m.exportedBanks = lists.AppendCapped(m.exportedBanks, exportedBank{character, bank.holdings, bank.at}, maxExportedBanks)
}

// changeTime returns when a part that has changed in a save took its value. Quest Helper stores the bank at logout,
// and RuneLite saves that minutes later, when the player may have banked again. So a bank that an exporter has shown
// is dated just before that export.
func (m *folderMemory) changeTime(character string, p part, savedAt time.Time) time.Time {
	for _, bank := range slices.Backward(m.exportedBanks) {
		if bank.character == character && bank.holdings == p.holdings {
			return times.Earlier(savedAt, bank.at.Add(-time.Millisecond))
		}
	}
	return savedAt
}

// profileMemory dates the parts of a profile that have no time of their own.
type profileMemory struct {
	Appeared time.Time              `json:"appeared,omitzero"` // It is zero if the profile was there at the first read.
	Parts    map[plugin.Part]change `json:"parts"`
}

// change is a part's last value, and when it was seen to take that value. At is zero if it always had it.
type change struct {
	Digest string    `json:"digest"`
	At     time.Time `json:"at,omitzero"`
}

// loadMemory reads the memory. One that is missing or damaged is empty, which only makes some ages unknown again.
func loadMemory(path string) (*memory, error) {
	m := &memory{}
	err := datadir.Load(path, memoryVersion, m)
	switch {
	case errors.Is(err, wire.ErrNewer):
		return nil, fmt.Errorf("%s was written by a newer osrs-link; upgrade this one", path)
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil || m.Folders == nil:
		m = &memory{Folders: map[string]*folderMemory{}}
	}
	m.Version = memoryVersion
	return m, nil
}

func (m *memory) folder(path string) *folderMemory {
	key := digest(path)
	if m.Folders[key] == nil {
		m.Folders[key] = &folderMemory{Profiles: map[string]*profileMemory{}, Characters: map[string][]*character{}, Streaks: map[string]*streak{}}
	}
	return m.Folders[key]
}

// date gives each part of a profile its time: the latest that it holds, or that of the save in which it was seen to
// change. Watched is true if an earlier copy of the file was read in this run.
func (m *folderMemory) date(p *profile, savedAt time.Time, watched bool) {
	known := m.Profiles[p.character] != nil
	if !known {
		m.Profiles[p.character], m.changed = &profileMemory{Parts: map[plugin.Part]change{}}, true
		if watched {
			m.Profiles[p.character].Appeared = savedAt
		}
	}
	// RuneLite deletes the key of an empty slot, so a profile whose offers have all gone has no part for them.
	_, hadOffers := m.Profiles[p.character].Parts[plugin.PartExchange]
	if hadOffers && !p.has(plugin.PartExchange) && !slices.Contains(p.unreadable, "geoffer") {
		p.add(exchangePart(nil, nil), time.Time{})
	}
	for i, part := range p.parts {
		p.parts[i].at = times.Later(times.Earlier(part.at, time.Now()), m.changedAt(p.character, part, savedAt, known))
		p.active = times.Later(p.active, p.parts[i].at)
	}
	p.touched = times.Later(p.active, m.Profiles[p.character].Appeared)
}

// changedAt notes a part's value, and returns when it was seen to change, or zero. A part that was never seen before
// counts as a change only if newIsChange.
func (m *folderMemory) changedAt(character string, p part, savedAt time.Time, newIsChange bool) time.Time {
	parts := m.Profiles[character].Parts
	last, seen := parts[p.name]
	if last.Digest != p.digest {
		if last.Digest = p.digest; seen || newIsChange {
			last.At = m.changeTime(character, p, savedAt)
		}
		parts[p.name], m.changed = last, true
	}
	return last.At
}

// forgetAbsent drops the profiles that have left the file, once there are too many.
func (m *folderMemory) forgetAbsent(present []*profile) {
	if len(m.Profiles) > maxRemembered {
		maps.DeleteFunc(m.Profiles, func(character string, _ *profileMemory) bool {
			return !slices.ContainsFunc(present, func(p *profile) bool { return p.character == character })
		})
	}
}

// makeRoom forgets the name that was exported longest ago, once there are too many.
func (m *folderMemory) makeRoom() {
	if len(m.Streaks) < maxRemembered {
		return
	}
	oldest := slices.MinFunc(slices.Collect(maps.Keys(m.Streaks)), func(a, b string) int { return m.Streaks[a].Last.At.Compare(m.Streaks[b].Last.At) })
	delete(m.Characters, m.Streaks[oldest].Last.Name)
	delete(m.Streaks, oldest)
}
