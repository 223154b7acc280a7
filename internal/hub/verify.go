package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub/filestore"
)

const (
	// alwaysReadBytes is the size up to which a stream is read at every start.
	alwaysReadBytes = 16 << 20
	maxNamedKeys    = 8
)

// damage is one problem in the store, with the repair that lets the server open the rest.
type damage struct {
	admin.StorageProblem
	repair func() error
}

func problemsOf(found []damage) (problems []admin.StorageProblem) {
	for _, damage := range found {
		problems = append(problems, damage.StorageProblem)
	}
	return problems
}

// verifier compares the streams' files with their checksums and with a checkpoint. It changes nothing.
type verifier struct {
	dataDir string
	was     checkpoint
	// quick skips a large stream that has not been touched since a clean stop, which keeps a start fast.
	// Corruption that changes no file's modification time is left for the scrub to find.
	quick bool
	// open is true while a server is writing to the files.
	open bool
}

// streamFiles returns the files of a stream in a data folder.
func streamFiles(dataDir, name string) filestore.Stream {
	return filestore.At(filepath.Join(dataDir, StreamsDir), name)
}

// streamNames returns Waygate's streams that have a folder, or should have one.
func (v verifier) streamNames() ([]string, error) {
	names, err := filestore.Names(filepath.Join(v.dataDir, StreamsDir))
	names = slices.AppendSeq(append(names, hubstore.TokenBucket.Stream()), maps.Keys(v.was.Streams))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !OwnsStream(name) }), err
}

func (v verifier) verifyAll(ctx context.Context) (all []damage, err error) {
	names, err := v.streamNames()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		found, err := v.verify(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// streamScan is what one stream's files hold.
type streamScan struct {
	filestore.Stream
	was    streamCheckpoint
	blocks []filestore.Block
	gaps   []filestore.Gap
	// lost has the checkpoint's blocks that are missing or cut short.
	lost []filestore.Block
	// lastSeq is the highest sequence that was found, and knownSeq the highest that is known to have been stored.
	lastSeq, knownSeq uint64
	// missingKeys are the keys of a bucket that its index has, and its blocks do not.
	missingKeys []string
	// tooFew is true if the files of an open stream cannot hold as many messages as the checkpoint counts.
	tooFew bool
	// newestTokens is set for the tokens' bucket.
	newestTokens tokenScan
	// closed is true if the server has not written to the stream since a clean stop.
	closed bool
}

// verify returns the damage to one stream.
func (v verifier) verify(ctx context.Context, name string) (found []damage, err error) {
	scan, found, err := v.scan(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; check the disk, and if the file stays unreadable restore a backup with `waygate restore FILE`", describeStream(name), err)
	}
	switch {
	case name == hubstore.TokenBucket.Stream():
		return append(found, scan.tokenDamage(v.was.Tokens, datadir.TokensRequired(v.dataDir))...), nil
	case !scan.Exists() && scan.was.Messages > 0:
		return []damage{{streamLoss(name, "its whole folder is missing"), func() error { return nil }}}, nil
	case !scan.Exists():
		return nil, nil
	default:
		return append(found, scan.recordDamage()...), nil
	}
}

// scan reads a stream's files. It also returns any damage to the stream's configuration and index.
func (v verifier) scan(ctx context.Context, name string) (s streamScan, found []damage, err error) {
	s = streamScan{Stream: streamFiles(v.dataDir, name), was: v.was.Streams[name]}
	if s.blocks, err = s.Blocks(); err != nil {
		return s, nil, err
	}
	if _, wasOpen := v.was.Streams[name]; s.Exists() && !s.MetadataIntact() && (wasOpen || len(s.blocks) > 0) {
		found = append(found, damage{repaired(name, fmt.Sprintf("The configuration of %s was damaged, and is made anew.", describeStream(name))), s.RemoveMetadata})
	}
	index, err := s.ReadIndex()
	unfinishedIndex := errors.Is(err, filestore.ErrUnfinishedIndex)
	if errors.Is(err, filestore.ErrBadIndex) {
		found = append(found, damage{repaired(name, fmt.Sprintf("The index of %s was damaged, and is made anew.", describeStream(name))), s.RemoveIndex})
	} else if err != nil && !unfinishedIndex {
		return s, nil, err
	}
	s.closed = v.was.Stopped && !grewSince(s.was.Blocks, s.blocks)

	// A bucket is never skipped. Its service reads it right after the start, and the server would then drop
	// the rest of a damaged block.
	isBucket := strings.HasPrefix(name, "KV_")
	if v.quick && s.closed && !isBucket && len(found) == 0 && !unfinishedIndex && slices.Equal(s.was.Blocks, s.blocks) && totalSize(s.blocks) > alwaysReadBytes {
		return s, nil, nil
	}
	if s.closed || !s.was.Async && name != hubstore.StateStream {
		s.knownSeq = max(s.was.LastSeq, index.LastSeq)
	}
	if s.closed {
		s.lost = shrunkSince(s.was.Blocks, s.blocks)
	} else if s.lost, err = lostBlocks(ctx, s.Stream, s.was, s.blocks); err != nil {
		return s, nil, err
	}
	var messages uint64
	keys := map[string]bool{}
	s.gaps, err = s.Scan(ctx, s.blocks, func(record filestore.Record) {
		s.lastSeq = max(s.lastSeq, record.Seq)
		if !record.Deleted && !keys[string(record.Subject)] {
			messages++
			if isBucket {
				keys[string(record.Subject)] = true
			}
		}
		if name == hubstore.TokenBucket.Stream() {
			s.newestTokens.add(record)
		}
	})
	s.tooFew = v.open && !s.was.Async && messages < s.was.Messages
	if isBucket {
		s.missingKeys = slices.DeleteFunc(index.Subjects, func(subject string) bool { return keys[subject] })
	}
	return s, found, err
}

// recordDamage reports the records that a stream has lost. The tokens' bucket uses tokenDamage instead.
func (s streamScan) recordDamage() []damage {
	var how []string
	if len(s.gaps) > 0 {
		how = append(how, describeGaps(s.gaps))
	}
	if s.lastSeq < s.knownSeq {
		how = append(how, "the newest "+english.Plural(int(s.knownSeq-s.lastSeq), "record is gone", "records are gone"))
	}
	// After a crash, a missing block may be one that the server itself removed since the checkpoint, so it
	// is left for unexplainedLoss to judge. A bucket in clearedOnLoss cannot wait for that, because a lost
	// sign-out would revive a sign-in in the meantime.
	consequence, isCleared := clearedOnLoss[s.Name]
	mayHideSignOut := isCleared && slices.ContainsFunc(s.lost, func(b filestore.Block) bool {
		return len(s.blocks) > 0 && b.Number >= s.blocks[0].Number
	})
	if len(s.lost) > 0 && (s.closed || mayHideSignOut) {
		how = append(how, english.Plural(len(s.lost), "file is missing or cut short", "files are missing or cut short"))
	}
	if len(how) == 0 && s.tooFew {
		how = append(how, "a file is missing or cut short")
	}
	if len(how) == 0 {
		return nil
	}
	if isCleared {
		return []damage{{streamLoss(s.Name, append(how, consequence)...), s.Clear}}
	}
	if strings.HasPrefix(s.Name, "KV_") {
		how = append(how, describeKeys(slices.Sorted(slices.Values(s.missingKeys))))
	}
	return []damage{{streamLoss(s.Name, how...), s.salvage}}
}

// salvage keeps every whole record. It also keeps the lost sequence numbers from
// being used again, since readers remember how far they have read.
func (s streamScan) salvage() error {
	if err := s.RemoveGaps(s.gaps); err != nil || s.lastSeq >= s.knownSeq {
		return err
	}
	return s.Append(filestore.Record{Seq: s.knownSeq, Time: time.Now(), Deleted: true})
}

func totalSize(blocks []filestore.Block) (size int64) {
	for _, block := range blocks {
		size += block.Size
	}
	return size
}

// shrunkSince returns the blocks of before that are missing from now, or smaller there.
func shrunkSince(before, now []filestore.Block) (shrunk []filestore.Block) {
	sizes := map[int]int64{}
	for _, block := range now {
		sizes[block.Number] = block.Size
	}
	for _, block := range before {
		if sizes[block.Number] < block.Size {
			shrunk = append(shrunk, block)
		}
	}
	return shrunk
}

// grewSince reports whether any block is new or larger.
func grewSince(before, now []filestore.Block) bool { return len(shrunkSince(now, before)) > 0 }

func describeGaps(gaps []filestore.Gap) string {
	const layout = "2006-01-02 15:04:05 UTC"
	size := 0
	for _, gap := range gaps {
		size += gap.End - gap.Start
	}
	text := english.Plural(size, "byte is unreadable", "bytes are unreadable")
	switch after, before := gaps[0].After.UTC(), gaps[len(gaps)-1].Before.UTC(); {
	case after.IsZero() && before.IsZero():
		return text
	case before.IsZero():
		return text + ", written after " + after.Format(layout)
	case after.IsZero():
		return text + ", written before " + before.Format(layout)
	default:
		return text + ", written between " + after.Format(layout) + " and " + before.Format(layout)
	}
}

func describeKeys(subjects []string) string {
	const older = "a value may have gone back to an earlier one"
	if len(subjects) == 0 {
		return older
	}
	var keys []string
	for _, subject := range subjects[:min(len(subjects), maxNamedKeys)] {
		_, key, _ := strings.Cut(strings.TrimPrefix(subject, "$KV."), ".")
		keys = append(keys, key)
	}
	if more := len(subjects) - len(keys); more > 0 {
		keys = append(keys, fmt.Sprint(more, " more"))
	}
	return fmt.Sprintf("these keys are gone: %s; %s", strings.Join(keys, ", "), older)
}
