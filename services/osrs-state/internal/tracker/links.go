package tracker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

const (
	// silence is how long a player stays online without being seen.
	silence = 10 * time.Second

	// exportSilence is how long a player stays online after an exporter's last write. No file marks a logout.
	exportSilence = 30 * time.Second

	maxLinksPerOwner = 16
	maxProblems      = 32
	maxText          = 200
)

type linkKey struct{ owner, run string }

// linkState is the last report of one running link.
type linkState struct {
	seq      uint64
	at       time.Time
	client   *plugin.Health
	problems []string
	files    report.Files
	player   account.Key
	playerAt time.Time
	left     bool
}

// connected reports whether the link has reported recently enough. One without a player reports less often.
func (l linkState) connected(now time.Time) bool {
	timeout := silence
	if l.playerAt.IsZero() {
		timeout += report.IdleHeartbeat
	}
	return !l.left && now.Sub(l.at).Abs() < timeout
}

// playing reports whether the link has seen its player within the last ten seconds.
func (l linkState) playing(now time.Time) bool { return !l.left && now.Sub(l.playerAt).Abs() < silence }

func (l linkState) gameState() string {
	if l.client == nil {
		return ""
	}
	return l.client.GameState
}

func (t *Tracker) isOnline(key account.Key, now time.Time) bool {
	if tr := t.accounts[key]; tr != nil && now.Sub(tr.exportedAt).Abs() < exportSilence {
		return true
	}
	for _, link := range t.links {
		if link.player == key && link.playing(now) {
			return true
		}
	}
	return false
}

// noteLink remembers a link's report. The player is zero while nobody is playing.
func (t *Tracker) noteLink(ctx context.Context, owner string, r report.Report, player account.Key, now time.Time) {
	key := linkKey{owner, r.Run}
	old, known := t.links[key]
	if known && r.Seq <= old.seq {
		return
	}
	link := linkState{seq: r.Seq, at: now, left: r.Leaving, client: r.Client}
	link.problems, link.files.LeftOut = capped(slices.Concat(r.Problems, r.Files.Problems)), capped(r.Files.LeftOut)
	link.files.Sources = slices.DeleteFunc(slices.Clone(plugin.FileSources), func(s plugin.Source) bool { return !slices.Contains(r.Files.Sources, s) })
	if c := link.client; c != nil {
		shorten(&c.Status, &c.Service, &c.Version, &c.Build, &c.BuiltAt, &c.GameState)
		t.notePlugin(ctx, owner, store.Plugin{Health: *c, SeenAt: now}, old.client)
	}
	if player != (account.Key{}) {
		link.player, link.playerAt = player, ago(now, r.Player.AgeMs)
	}

	t.mu.Lock()
	t.links[key] = link
	if keys := t.linksOf(owner); len(keys) > maxLinksPerOwner {
		delete(t.links, keys[0])
	}
	t.mu.Unlock()
	if !known || old.gameState() != link.gameState() {
		t.cfg.Notifier.ClientChanged(owner)
	}
}

// capped returns a copy of the first maxProblems texts, each shortened.
func capped(texts []string) []string {
	texts = slices.Clone(texts[:min(len(texts), maxProblems)]) // Cloning lets the rest be freed.
	for i := range texts {
		shorten(&texts[i])
	}
	return texts
}

// shorten cuts each text to maxText bytes, so that a link cannot fill the memory.
func shorten(texts ...*string) {
	for _, text := range texts {
		*text = plaintext.Shorten(*text, maxText, "…")
	}
}

// notePlugin remembers the owner's plugin, and saves it if its version or build differs from the
// one that the same link reported before. If it compared with the owner's last one instead, two PCs
// would keep overwriting each other.
func (t *Tracker) notePlugin(ctx context.Context, owner string, p store.Plugin, before *plugin.Health) {
	t.mu.Lock()
	t.plugins[owner] = p
	t.mu.Unlock()
	if before != nil && before.Version == p.Health.Version && before.Build == p.Health.Build {
		return
	}
	if err := t.cfg.Store.PutPlugin(ctx, owner, p); err != nil {
		t.cfg.Logger.Warn("cannot save the plugin's version", "error", err)
	}
}

// linksOf returns an owner's links, the longest silent first.
func (t *Tracker) linksOf(owner string) []linkKey {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(t.links)), func(key linkKey) bool { return key.owner != owner })
	slices.SortFunc(keys, func(a, b linkKey) int { return t.links[a].at.Compare(t.links[b].at) })
	return keys
}

// dropSilentLinks forgets the links that have stopped reporting.
func (t *Tracker) dropSilentLinks(now time.Time) {
	for key, link := range t.links {
		if !link.connected(now) {
			t.mu.Lock()
			delete(t.links, key)
			t.mu.Unlock()
			t.cfg.Notifier.ClientChanged(key.owner)
		}
	}
}

// Client is what is known of an owner's game client.
type Client struct {
	// Plugin is current while Running is true. Otherwise it is the last one known, or zero if there
	// never was one.
	store.Plugin
	Linked   bool // It is true if a link is reporting.
	Running  bool // It is true if that link reaches the plugin.
	Problems []string
	Files    report.Files // Its problems are in Problems.
}

// Client describes the PC of key's owner on which that account is being played. Failing that, it
// describes the owner's PC that reported last, preferring one whose link reaches the plugin.
func (t *Tracker) Client(key account.Key) Client {
	t.mu.RLock()
	defer t.mu.RUnlock()
	now := t.Now()
	client := Client{Plugin: t.plugins[key.Owner]}
	for _, k := range t.linksOf(key.Owner) {
		link := t.links[k]
		if !link.connected(now) || client.Running && link.client == nil {
			continue
		}
		client.Linked, client.Problems, client.Files = true, link.problems, link.files
		if link.client != nil {
			client.Plugin, client.Running = store.Plugin{Health: *link.client, SeenAt: link.at}, true
		}
		if link.player == key && link.playing(now) {
			break
		}
	}
	return client
}

// Links returns how many links are reporting, and when the last report came.
func (t *Tracker) Links() (count int, lastReport time.Time) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, link := range t.links {
		lastReport = times.Later(lastReport, link.at)
	}
	return len(t.links), lastReport
}
