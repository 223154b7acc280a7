package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub/filestore"
)

// monitor maintains the store's checkpoint, and the list of storage problems in it. Each time the
// hub opens the store, it calls beforeOpen, then afterOpen, and at the end close.
type monitor struct {
	dataDir string
	log     *slog.Logger

	// saving is held from reading the store's state until the checkpoint is written. It guards saved and found.
	saving sync.Mutex
	// saved is the checkpoint as it was last written.
	saved checkpoint
	// found is what beforeOpen has found of each stream, for afterOpen.
	found map[string]closedStream

	mu    sync.Mutex
	state checkpoint
}

// closedStream describes a stream's files just before the server opens them. Opening a stream removes its
// expired blocks, which afterOpen must not take for lost ones.
type closedStream struct {
	blocks []filestore.Block
	// lost has those of the checkpoint's blocks that are missing or cut short.
	lost []filestore.Block
	// reported is true if beforeOpen has reported the stream's loss, so that afterOpen does not repeat it.
	reported bool
}

// newMonitor reads the checkpoint, reports the hub's files that have gone since, and calls beforeOpen.
// The caller must hold the folder's lock, and not yet have made a new key.
func newMonitor(ctx context.Context, dataDir string, logger *slog.Logger, quick bool) (*monitor, error) {
	state, err := loadCheckpoint(dataDir)
	if err != nil {
		return nil, err
	}
	state.report(missingLogins(dataDir, state)...)
	state.report(problemsOf(verifyFiles(dataDir, true))...)
	m := &monitor{dataDir: dataDir, log: logger, state: state}
	return m, m.beforeOpen(ctx, quick)
}

func missingLogins(dataDir string, was checkpoint) (problems []admin.StorageProblem) {
	if was.HasUsers && !datadir.Exists(usersPath(dataDir)) {
		problems = append(problems, lost(usersFileName, "Storage has lost the hub's users (hub/users.json), so no joined service can log in.", joinAgain))
	}
	if was.HasKey && !datadir.Exists(keyPath(dataDir)) {
		problems = append(problems, lost(keyFileName, "Storage has lost the hub's key (hub/key.json), so joined services do not trust the hub.", joinAgain))
	}
	return problems
}

// recordLoginFiles records which of the hub's own files exist. Call it after making one.
func (m *monitor) recordLoginFiles() {
	hasKey, hasUsers := datadir.Exists(keyPath(m.dataDir)), datadir.Exists(usersPath(m.dataDir))
	m.change(func(c *checkpoint) { c.HasKey, c.HasUsers = hasKey, hasUsers })
}

// snapshot returns a copy of the checkpoint. The copy can share its maps and blocks, because those are only
// ever replaced.
func (m *monitor) snapshot() checkpoint {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := m.state
	state.Problems = slices.Clone(state.Problems)
	return state
}

func (m *monitor) change(edit func(*checkpoint)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit(&m.state)
}

func (m *monitor) report(problems ...admin.StorageProblem) {
	m.change(func(c *checkpoint) { c.report(problems...) })
}

// save writes the checkpoint if it has changed. The caller must hold m.saving.
func (m *monitor) save() error {
	state := m.snapshot()
	if reflect.DeepEqual(state, m.saved) {
		return nil
	}
	err := datadir.SaveWithChecksum(checkpointPath(m.dataDir), state)
	if err == nil {
		m.saved = state
	}
	return err
}

// beforeOpen verifies and repairs the streams' files. No server may have them open.
// With quick, it skips large streams that have not changed since a clean stop.
func (m *monitor) beforeOpen(ctx context.Context, quick bool) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	files := verifier{dataDir: m.dataDir, was: m.snapshot(), quick: quick}
	found, err := files.verifyAll(ctx)
	if err != nil {
		return err
	}
	m.report(problemsOf(found)...)
	// The report of a loss is saved before the repair, because the repair removes the evidence.
	if slices.ContainsFunc(found, damage.IsLoss) {
		if err := m.save(); err != nil {
			return fmt.Errorf("the store is damaged, and that cannot be recorded: %w", err)
		}
	}
	for _, damage := range found {
		if err := damage.repair(); err != nil {
			return fmt.Errorf("repair %s: %w", describeStream(damage.Store), err)
		}
	}
	names, err := files.streamNames()
	m.found = map[string]closedStream{}
	for _, name := range names {
		stream := streamFiles(m.dataDir, name)
		blocks, listErr := stream.Blocks()
		lost, readErr := lostBlocks(ctx, stream, files.was.Streams[name], blocks)
		reported := slices.ContainsFunc(found, func(d damage) bool {
			return d.Store == name && (d.IsLoss() || name == hubstore.TokenBucket.Stream())
		})
		m.found[name] = closedStream{blocks, lost, reported}
		err = errors.Join(err, listErr, readErr, stream.RemoveUnfinishedIndex(), stream.RemoveDamagedConsumers())
	}
	return err
}

// afterOpen makes sure that the server has every stream that is on disk, and reports those that hold less than they should.
func (m *monitor) afterOpen(ctx context.Context, running *server.Server, storage hubstore.Storage) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	names, err := filestore.Names(filepath.Join(m.dataDir, StreamsDir))
	if err != nil {
		return err
	}
	if len(names) > 0 {
		storage.KeepExisting = true
		if err := storage.Provision(ctx, privateBuckets(names...)...); err != nil {
			return fmt.Errorf("cannot open the store: %w", err)
		}
	}
	streams, err := openStreams(running)
	if err != nil {
		return err
	}
	was := m.snapshot()
	for name, stream := range streams {
		if missing := unexplainedLoss(was.Streams[name], m.found[name], stream, was.Stopped); missing > 0 && !m.found[name].reported {
			m.report(streamLoss(name, english.Plural(missing, "record is gone", "records are gone")))
		}
	}
	m.change(func(c *checkpoint) { c.Stopped, c.Streams = false, nil })
	return m.observe(ctx, running, storage.JS)
}

// openStreams returns the state and the configuration of each stream, by name.
func openStreams(running *server.Server) (map[string]server.StreamDetail, error) {
	stats, err := running.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true})
	if err != nil {
		return nil, err
	}
	if stats.Disabled {
		return nil, errors.New("the store is closed")
	}
	streams := map[string]server.StreamDetail{}
	for _, account := range stats.AccountDetails {
		for _, stream := range account.Streams {
			streams[stream.Name] = stream
		}
	}
	return streams, nil
}

// errRolledBack is the error of a stream that lost its newest records while it was open.
var errRolledBack = errors.New("a stream has lost its newest records")

// observe brings the checkpoint in memory up to date. The caller must hold m.saving.
func (m *monitor) observe(ctx context.Context, running *server.Server, js jetstream.JetStream) error {
	streams, err := openStreams(running)
	if err != nil {
		return err
	}
	was := m.snapshot()
	now, tokens := map[string]streamCheckpoint{}, was.Tokens
	maps.Copy(now, was.Streams)
	for name, stream := range streams {
		state := stream.State
		before, known := now[name]
		if known && before.Messages == state.Msgs && before.LastSeq == state.LastSeq && before.LastTime.Equal(state.LastTime) {
			continue
		}
		if state.LastSeq < before.LastSeq {
			return fmt.Errorf("%w: %s", errRolledBack, name)
		}
		if name == hubstore.TokenBucket.Stream() && state.LastSeq > 0 {
			if tokens, err = m.copyTokens(ctx, js, was.Tokens); err != nil {
				return err
			}
		}
		files := streamFiles(m.dataDir, name)
		blocks, err := files.Blocks()
		var keys map[string]uint64
		if err == nil && clearedOnLoss[name] != "" {
			keys, err = newestRecords(ctx, files, blocks, state.FirstSeq)
		}
		if err != nil {
			return err
		}
		now[name] = streamCheckpoint{
			Messages: state.Msgs, FirstSeq: state.FirstSeq, FirstTime: state.FirstTime, LastSeq: state.LastSeq, LastTime: state.LastTime,
			Async: stream.Config.PersistMode == server.AsyncPersistMode, Blocks: blocks, Keys: keys,
		}
	}
	m.change(func(c *checkpoint) { c.Streams, c.Tokens = now, tokens })
	return nil
}

// copyTokens reads the list of tokens and their records. It returns errRolledBack if the list is older than
// the last copy.
func (m *monitor) copyTokens(ctx context.Context, js jetstream.JetStream, last tokensCopy) (tokensCopy, error) {
	stream, err := hubstore.OpenStream(ctx, js, hubstore.TokenBucket.Stream())
	if err != nil {
		return last, err
	}
	msg, err := hubstore.LastMessage(ctx, js, stream, tokensSubject)
	if missing := errors.Is(err, jetstream.ErrMsgNotFound); missing && last.List == nil {
		return last, nil
	} else if err != nil && !missing {
		return last, err
	}
	if err := datadir.RequireTokens(m.dataDir); err != nil {
		m.log.Warn("cannot record that tokens are required", "error", err)
	}
	if err != nil || (hubstore.Revision{Number: msg.Sequence, Time: msg.Time}).Before(last.Revision) {
		return last, fmt.Errorf("%w: %s", errRolledBack, hubstore.TokenBucket.Stream())
	}
	records, err := copyTokenRecords(ctx, js, stream, msg.Data, last.Records)
	if err != nil {
		return last, err
	}
	return tokensCopy{hubstore.Revision{Number: msg.Sequence, Time: msg.Time}, msg.Data, records}, nil
}

// checkpoint records what the open store holds, and returns once that is on disk.
func (m *monitor) checkpoint(ctx context.Context, running *server.Server, js jetstream.JetStream) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	return errors.Join(m.observe(ctx, running, js), m.save())
}

// close records what the store holds, calls stop to close it, and records its files as they were left.
func (m *monitor) close(running *server.Server, js jetstream.JetStream, stop func()) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	err := m.observe(context.Background(), running, js)
	stop()
	if err != nil {
		return errors.Join(err, m.save())
	}
	streams := maps.Clone(m.snapshot().Streams)
	for name, stream := range streams {
		if stream.Blocks, err = streamFiles(m.dataDir, name).Blocks(); err != nil {
			return err
		}
		streams[name] = stream
	}
	m.change(func(c *checkpoint) { c.Stopped, c.Streams = true, streams })
	return m.save()
}

// accept forgets the reported problems, and returns them.
func (m *monitor) accept() (accepted []admin.StorageProblem, err error) {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.saved = checkpoint{} // The file is written in any case, since it may be what is damaged.
	m.change(func(c *checkpoint) { accepted, c.Problems = c.Problems, nil })
	if err = m.save(); err != nil {
		m.change(func(c *checkpoint) { c.Problems = append(accepted, c.Problems...) })
	}
	return accepted, err
}

// logProblems logs the problems that were found at or after since.
func (m *monitor) logProblems(since time.Time) {
	for _, problem := range m.snapshot().Problems {
		level := slog.LevelError
		if problem.Kind == admin.Repaired {
			level = slog.LevelWarn
		}
		if !problem.Found.Before(since.Truncate(time.Second)) {
			m.log.Log(context.Background(), level, problem.Detail, "fix", problem.Fix)
		}
	}
}
