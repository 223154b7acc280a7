package link

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/osrs-state/internal/link/runelite"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

const (
	// memoryFile is beside the spool's files, and does not end in .json as those do.
	memoryFile = "runelite.state"
	// maxFileInterval lets a changed file show within five seconds, even one that must wait for another.
	maxFileInterval = 2 * time.Second
)

// filePoller puts what RuneLite's files say in the outbox.
type filePoller struct {
	follower *runelite.Follower
	outbox   *outbox
	interval time.Duration
	log      *slog.Logger
	// named is true if the settings name the folder. It is then a problem that none exists.
	named bool

	status report.Files
}

func (p *filePoller) run(ctx context.Context) {
	defer p.save()
	for {
		for _, r := range p.follower.Poll() {
			p.outbox.putFile(r)
		}
		if p.follower.Unsaved() {
			p.save()
		}
		p.report(p.follower.Status())
		if pause.For(ctx, p.interval) != nil {
			return
		}
	}
}

func (p *filePoller) save() {
	if err := p.follower.Save(); err != nil {
		p.log.Warn("cannot save when RuneLite's files changed; after a restart, some ages will be unknown", "error", err)
	}
}

// report passes a status on if it has changed, and logs what is new in it.
func (p *filePoller) report(s runelite.Status) {
	status := report.Files{Problems: s.Problems, LeftOut: s.LeftOut}
	if len(s.Folders) == 0 && p.named {
		status.Problems = []string{runelite.Setting + " does not name a folder that can be read"}
	}
	for _, source := range plugin.FileSources {
		if len(s.Accounts[source]) > 0 {
			status.Sources = append(status.Sources, source)
		}
	}
	if slices.Equal(status.Sources, p.status.Sources) && slices.Equal(status.Problems, p.status.Problems) && slices.Equal(status.LeftOut, p.status.LeftOut) {
		return
	}
	if !slices.Equal(status.Sources, p.status.Sources) {
		p.log.Info("following RuneLite's files", "sources", status.Sources)
	}
	for _, problem := range status.Problems {
		if !slices.Contains(p.status.Problems, problem) {
			p.log.Warn("cannot read one of RuneLite's files; its last good copy stands", "problem", problem)
		}
	}
	for _, doubt := range status.LeftOut {
		if !slices.Contains(p.status.LeftOut, doubt) {
			p.log.Info("left out some of RuneLite's files", "reason", doubt)
		}
	}
	p.status = status
	p.outbox.setFiles(status)
}

// setFiles notes what is found in RuneLite's folder.
func (o *outbox) setFiles(files report.Files) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.files = files
	o.wake()
}

// refusedFiles says which accounts' files osrs-state has refused, and why. The caller holds o.mu.
func (o *outbox) refusedFiles() (reasons []string) {
	for key, e := range o.entries {
		if key.fromFile() && e.refusal != "" {
			reasons = append(reasons, fmt.Sprintf("%s, %s: %s", key.Source, key.Label(), e.refusal))
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// outlastPlugin lists the parts that an exporter may know better than the plugin, which forgets them at logout.
var outlastPlugin = []plugin.Part{plugin.PartBank, plugin.PartSeedVault, plugin.PartLogCatalog}

// putFile adds a reading from a file, unless the outbox has a newer one from that source. If only its time is new, it
// is sent without its body.
func (o *outbox) putFile(r runelite.Reading) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// While the plugin is live, an exporter's reading is dropped. The plugin's reads are fuller and
	// no older, so the two would only keep replacing each other.
	live := !o.playerAt.IsZero() && time.Since(o.playerAt) < 2*maxInterval && o.player == r.Identity
	if live && r.Source.IsExporter() && !slices.Contains(outlastPlugin, r.Part) {
		return
	}
	key := observationKey{Identity: r.Identity, Part: r.Part, Source: r.Source, Character: r.Character}
	held, isHeld := o.entries[key]
	var heldAt time.Time
	if !held.Observation.Undated {
		heldAt = held.ReadAt
	}
	same := isHeld && held.Observation.Digest == r.Digest
	if r.At.Before(heldAt) && !heldAt.After(time.Now()) || same && r.At.Equal(heldAt) {
		return
	}

	o.seq++
	if r.At.IsZero() {
		r.At, r.Undated = time.Now(), true
	}
	r.Run, r.Seq, r.Clock = o.run, o.seq, r.At.UTC()
	e := entry{Key: key, ReadAt: r.At, Observation: r.Observation, refusal: held.refusal}
	// Unchanged content is sent without its body, except for the bank and for a part's first date.
	// In both cases the time is part of what is stored.
	if same && held.delivery != waiting && !held.Observation.Undated && r.Part != plugin.PartBank {
		e.delivery, e.reread = held.delivery, true
	}
	if r.Part == plugin.PartProfile {
		o.dropOtherNames(key)
	}
	if o.entries[key] = e; !isHeld {
		o.trim()
	}
	o.wake()
}

// dropOtherNames removes the delivered entries under a character's earlier names. They would
// otherwise make a return to one of those names look unchanged.
func (o *outbox) dropOtherNames(key observationKey) {
	for other, e := range o.entries {
		if other.Character == key.Character && other.Identity != key.Identity && (e.delivery != waiting || other.Part == plugin.PartProfile) {
			delete(o.entries, other)
		}
	}
}
