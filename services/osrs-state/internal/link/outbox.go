package link

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

const (
	maxEntries   = 1000 // This is enough for every part of twenty accounts, from every source.
	maxTransient = 40
	// maxReportBytes fits the smallest max_payload that Waygate accepts. A larger body goes alone.
	maxReportBytes = 512 << 10
)

// observationKey identifies one part of one account. The outbox keeps only the newest observation for each key.
type observationKey struct {
	plugin.Identity
	Part plugin.Part `json:"part"`
	// Login is the id of a login. It is set if the plugin forgets this read's content at logout, so
	// that a read during the next login does not replace it.
	Login string `json:"login,omitzero"`
	// Source and Character are set for a reading from a file.
	Source    plugin.Source `json:"-"`
	Character string        `json:"-"`
}

// fromFile reports whether the entry is from one of RuneLite's files. Such an entry stays in the outbox, to tell
// what has changed. It is never spooled, because the file is read again at the next start.
func (k observationKey) fromFile() bool { return k.Source != "" }

// delivery says how far an entry has come on its way to osrs-state.
type delivery int

const (
	waiting delivery = iota
	acknowledged
	refused
)

// entry is an observation in the outbox, and in the spool.
type entry struct {
	Key         observationKey     `json:"thing"`
	ReadAt      time.Time          `json:"readAt"`
	Observation report.Observation `json:"observation"`

	delivery delivery
	reread   bool   // The same content was read again since the last report.
	problem  error  // It says what was left out of the body.
	refusal  string // It says why osrs-state refused the part, until it takes one.
}

// outbox holds what the poller saw, for the sender.
type outbox struct {
	run     string
	changed chan struct{} // It wakes the sender.

	mu         sync.Mutex
	seq        uint64
	entries    map[observationKey]entry
	client     *plugin.Health
	player     plugin.Identity
	experience plugin.Experience
	playerAt   time.Time // It is zero while nobody is playing.
	problems   map[string]string
	files      report.Files
}

func newOutbox(spooled []entry) *outbox {
	o := &outbox{run: rand.Text(), changed: make(chan struct{}, 1), entries: map[observationKey]entry{}, problems: map[string]string{}}
	for _, e := range spooled {
		o.entries[e.Key] = e
	}
	o.wake()
	return o
}

// wake tells the sender that there is something to report. It never blocks.
func (o *outbox) wake() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// nextSeq numbers a read. It is taken before the read starts, so that a slow
// answer cannot overtake a later one.
func (o *outbox) nextSeq() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seq++
	return o.seq
}

// setClient notes the plugin's health, or nil when it does not answer.
func (o *outbox) setClient(health *plugin.Health) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if (health == nil) != (o.client == nil) || health != nil && health.GameState != o.client.GameState {
		o.wake()
	}
	o.client = health
}

// setProblem notes what is wrong with a source, or nothing, and reports whether that is new.
func (o *outbox) setProblem(source, problem string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	isNew := o.problems[source] != problem
	if o.problems[source] = problem; problem == "" {
		delete(o.problems, source)
	}
	if isNew {
		o.wake()
	}
	return isNew
}

// sawPlayer notes that a player is logged in at this moment.
func (o *outbox) sawPlayer(id plugin.Identity, experience plugin.Experience) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.player, o.experience, o.playerAt = id, experience, time.Now()
	o.wake()
}

// endLogin notes that the player has left. The next login sends everything
// afresh, because another PC may have played meanwhile.
func (o *outbox) endLogin() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.playerAt.IsZero() || len(o.problems) > 0 {
		o.wake()
	}
	o.playerAt = time.Time{}
	clear(o.problems)
	maps.DeleteFunc(o.entries, func(key observationKey, e entry) bool { return e.delivery != waiting && !key.fromFile() })
}

// refresh looks for an entry with the same content as e. If there is one, it updates that entry's time and returns
// it.
func (o *outbox) refresh(e entry) (held entry, unchanged bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, login := range []string{e.Key.Login, ""} {
		e.Key.Login = login
		held, ok := o.entries[e.Key]
		if ok && held.Observation.Digest == e.Observation.Digest && held.Observation.Run == o.run {
			if e.Observation.Seq > held.Observation.Seq {
				e.Observation.Body, e.delivery, e.problem, e.reread = held.Observation.Body, held.delivery, held.problem, true
				o.entries[e.Key] = e
			}
			return held, true
		}
	}
	return entry{}, false
}

// put adds an observation, unless the outbox already has a newer one for its key.
func (o *outbox) put(e entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if held := o.entries[e.Key].Observation; held.Run == o.run && held.Seq > e.Observation.Seq {
		return
	}
	// The part's delivered entries under other keys are removed. They would otherwise make a return
	// to their content look unchanged.
	maps.DeleteFunc(o.entries, func(key observationKey, held entry) bool {
		return key.Identity == e.Key.Identity && key.Part == e.Key.Part && held.delivery != waiting && !key.fromFile()
	})
	o.entries[e.Key] = e
	o.trim()
	o.wake()
}

// trim drops the oldest entries beyond the caps.
func (o *outbox) trim() {
	transient := 0
	for i, e := range slices.Backward(o.oldestFirst()) {
		if e.Key.Login != "" {
			transient++
		}
		if e.Key.Login != "" && transient > maxTransient || i == 0 && len(o.entries) > maxEntries {
			delete(o.entries, e.Key)
		}
	}
}

func (o *outbox) oldestFirst() []entry { return slices.SortedFunc(maps.Values(o.entries), byAge) }

func byAge(a, b entry) int {
	return cmp.Or(a.ReadAt.Compare(b.ReadAt), cmp.Compare(a.Key.Part, b.Key.Part))
}

// unacknowledged returns what belongs in the spool.
func (o *outbox) unacknowledged() []entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(o.oldestFirst(), func(e entry) bool { return e.delivery != waiting || e.Key.fromFile() })
}

// nextReport returns a report, and the entry behind each of its observations.
func (o *outbox) nextReport() (report.Report, []entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seq++
	r := report.Report{Version: report.Version, Run: o.run, Seq: o.seq, Client: o.client, Files: o.files}
	r.Files.LeftOut = slices.Concat(o.refusedFiles(), r.Files.LeftOut)
	if !o.playerAt.IsZero() {
		r.Player = &report.Sighting{Identity: o.player, Experience: o.experience, AgeMs: ageMs(o.playerAt)}
	}
	for _, source := range slices.Sorted(maps.Keys(o.problems)) {
		r.Problems = append(r.Problems, source+": "+o.problems[source])
	}

	var sent []entry
	size := 0
	for _, e := range o.due() {
		observation := e.Observation
		if e.delivery == acknowledged {
			observation.Body = nil
		}
		size += len(observation.Body)
		if size > maxReportBytes && len(sent) > 0 || len(sent) == report.MaxObservations {
			break
		}
		observation.AgeMs = ageMs(e.ReadAt)
		r.Observations, sent = append(r.Observations, observation), append(sent, e)
	}
	return r, sent
}

// due returns the entries to report. Profiles come first, so that a change of name arrives before anything under
// the new name. The rest are oldest first.
func (o *outbox) due() []entry {
	var profiles, rest []entry
	for _, e := range o.entries {
		switch {
		case e.delivery == refused || e.delivery == acknowledged && !e.reread:
		case e.Key.Part == plugin.PartProfile:
			profiles = append(profiles, e)
		default:
			rest = append(rest, e)
		}
	}
	slices.SortFunc(profiles, byAge)
	slices.SortFunc(rest, byAge)
	return append(profiles, rest...)
}

// ageMs returns the milliseconds since t. It uses the wall clock, because the monotonic one stops while a PC
// sleeps.
func ageMs(t time.Time) int64 { return max(0, time.Since(t.Round(0)).Milliseconds()) }

// acknowledge applies the answer to a report, and wakes the sender if more is waiting.
func (o *outbox) acknowledge(sent []entry, ack report.Ack) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, e := range sent {
		held, ok := o.entries[e.Key]
		if !ok || held.Observation.Run != e.Observation.Run || held.Observation.Digest != e.Observation.Digest {
			continue // The entry changed while the report was under way.
		}
		if e.Key.fromFile() && held.delivery == waiting && held.Observation.Seq > e.Observation.Seq {
			continue // It has a new date, which must arrive with its body.
		}
		held.delivery, held.reread = acknowledged, held.Observation.Seq > e.Observation.Seq
		if slices.Contains(ack.Resend, i) {
			held.delivery = waiting
		}
		reason, no := ack.Refused[i]
		if no {
			held.delivery = refused
		}
		if held.refusal != reason {
			held.refusal = reason
			o.wake()
		}
		o.entries[e.Key] = held
	}
	for key, e := range o.entries {
		switch {
		case e.delivery == waiting:
			o.wake()
		case key.fromFile():
		case o.playerAt.IsZero() || key.Identity != o.player || e.Observation.Run != o.run:
			delete(o.entries, key)
		}
	}
}

func (o *outbox) playing() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.playerAt.IsZero()
}
