// Package runelite reads accounts from the files in RuneLite's folder: stock RuneLite's profile file, with Quest
// Helper's bank in it, and the files of the Account Data Exporter and Character Export plugins.
//
// The folder also holds logins and tokens. So this package opens only the profile and export files, keeps only the keys that it knows,
// quotes nothing in its errors, and never writes there. The account hash leaves it only as a digest.
package runelite

import (
	"slices"
	"time"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

// Reading is one part of one account, in the MCP Server plugin's shape. The link's outbox sets the observation's run,
// sequence number and times.
type Reading struct {
	report.Observation
	At time.Time // It is when the reading was true, or zero if that is unknown.
}

// reading returns the part as one of an account. The character is empty until the profile file has the account.
func (p part) reading(id plugin.Identity, character string, source plugin.Source) Reading {
	seen := report.Sighting{Identity: id, Character: character}
	return Reading{report.Observation{Sighting: seen, Source: source, Part: p.name, Digest: p.digest, Body: p.body}, p.at}
}

// Follower follows some folders. It is for one goroutine at a time.
type Follower struct {
	folders    []*folder
	memory     *memory
	memoryPath string
}

// Open returns a follower of folders, which need not exist yet. It keeps what it must remember between runs in the
// file at memoryPath.
func Open(folders []string, memoryPath string) (*Follower, error) {
	m, err := loadMemory(memoryPath)
	if err != nil {
		return nil, err
	}
	f := &Follower{memory: m, memoryPath: memoryPath}
	for _, path := range folders {
		f.folders = append(f.folders, newFolder(path, m.folder(path)))
	}
	return f, nil
}

// Poll returns the readings of the files that have changed since the last call. Some of them may be unchanged parts.
// A file that cannot be read gives none, so its last good copy stands.
func (f *Follower) Poll() (readings []Reading) {
	for _, d := range f.folders {
		readings = append(readings, d.poll()...)
	}
	return readings
}

// Inspect reads every file once, without waiting for one that is being written, and returns what it found.
func (f *Follower) Inspect() Status {
	for range max(maxAttempts, settlePolls+1) {
		f.Poll()
	}
	return f.Status()
}

// Unsaved reports whether the follower has learnt something that a crash should not lose.
func (f *Follower) Unsaved() bool {
	return slices.ContainsFunc(f.folders, func(d *folder) bool { return d.memory.changed })
}

// Save writes what the follower remembers, unless it has never read a file. After an error, the next change makes
// Unsaved true again.
func (f *Follower) Save() error {
	learnt := false
	for _, d := range f.folders {
		d.memory.changed = false
		learnt = learnt || len(d.memory.Profiles)+len(d.memory.Streaks) > 0
	}
	if !learnt {
		return nil
	}
	return datadir.SaveWithChecksum(f.memoryPath, f.memory)
}

// Status is what the last Poll found.
type Status struct {
	Folders        []string                   // These are the folders that exist.
	Accounts       map[plugin.Source][]string // These are the accounts that each source has.
	FinishedEvents int                        // It counts the profiles of leagues and events that are over.
	Problems       []string                   // These say what cannot be read.
	Unreadable     []plugin.Source            // It has the source of each problem.
	LeftOut        []string                   // These say what was left out because it is in doubt.
}

// Status returns what the last Poll found.
func (f *Follower) Status() Status {
	s := Status{Accounts: map[plugin.Source][]string{}}
	for _, d := range f.folders {
		d.describe(&s)
	}
	return s
}

func (s *Status) cannotRead(source plugin.Source, problem string) {
	s.Problems, s.Unreadable = append(s.Problems, problem), append(s.Unreadable, source)
}

func (s *Status) found(source plugin.Source, id plugin.Identity) {
	s.Accounts[source] = lists.AppendOnce(s.Accounts[source], id.Label())
}
